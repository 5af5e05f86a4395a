"""Uses all of the Python client of release 0.1.0. Every later client and server must pass it.

    python program.py ADDRESS

The server must need no TLS and no token. The program deletes the names that it makes. Neither it
nor its program_*.py files may change, so they assert nothing that an addition could make untrue.
"""

import asyncio
import sys

import program_answers
import program_arrays
import program_asyncio
import program_catalog
import program_connections
import program_convolutions
import program_products
from program_checks import PREFIX

import sparsewire


def main(address: str) -> None:
    program_connections.run(address)
    with sparsewire.connect(address) as client:
        try:
            program_catalog.run(client)
            program_arrays.run(client)
            program_products.run(client)
            program_convolutions.run(client)
            program_answers.run(client)
            asyncio.run(program_asyncio.run(address))
        finally:
            for each in client.list(PREFIX):
                client.delete(each.name)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not __debug__:
        sys.exit("usage: python program.py ADDRESS, without -O")
    main(sys.argv[1])
