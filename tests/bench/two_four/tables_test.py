import unittest

from tests.bench.two_four.tables import markdown


def ours(work, width, microseconds, failure="", device="card"):
    timing = {"kernel": "mma", "variant": 2, "seconds": microseconds / 1e6, "failure": failure}
    case = {"matrix": "8x8", "work": work, "width": width, "bandwidth_share": 0.75}
    return {"device": device, "measurements": [{**case, "ours": [timing]}]}


def peer(name, work, width, microseconds):
    case = {"matrix": "8x8", "work": work, "width": width}
    return {"device": "card", "peers": [{**case, "peer": name, "seconds": microseconds / 1e6}]}


RUNS = [
    ours("f16", 16, 10),
    ours("f16", 64, 10),
    peer("cuSPARSELt", "f16", 16, 80),
    peer("cuSPARSELt", "f16", 64, 5),
    peer("cuBLAS", "f16", 16, 30),
]


class Tables(unittest.TestCase):
    def test_a_mean_is_geometric_and_needs_the_peer_in_every_case(self):
        self.assertIn("| f16 | 16, 64 | 2 | 2.00x | 0.50x | - | - |\n", markdown(RUNS))

    def test_a_case_has_its_kernel_and_both_peers(self):
        row = "| f16 | 8x8 | 16 | mma/2 | 10.0 | 80.0 | 8.00x | 30.0 | 3.00x |\n"
        self.assertIn(row, markdown(RUNS))

    def test_a_later_failure_of_ours_takes_the_mean_away(self):
        text = markdown([*RUNS, ours("f16", 64, 0, failure="wrong")])
        self.assertIn("| f16 | 16, 64 | 2 | - | - | - | - |\n", text)
        self.assertIn("| failed | 5.0 | - |", text)

    def test_compression_has_its_share_of_bandwidth(self):
        text = markdown([ours("compress", 0, 100), peer("PyTorch", "compress", 0, 900)])
        self.assertIn("| compress | 8x8 | 100.0 | 75% | 900.0 | 9.00x |\n", text)

    def test_runs_of_two_devices_are_refused(self):
        with self.assertRaisesRegex(SystemExit, "different devices"):
            markdown([*RUNS, ours("f16", 16, 1, device="other")])
