import unittest

from scripts.lint.includes import faults


def check(graph):
    """Takes each file's includes. An included file is the project's if it is a key too."""
    return faults({path: "".join(f'#include "{h}"\n' for h in graph[path]) for path in graph})


def edge(user, used):
    return check({f"{user}/a.cc": [f"{used}/b.h"], f"{used}/b.h": []})


class Includes(unittest.TestCase):
    def test_allows_a_layer_itself_and_those_below(self):
        for user, used in [
            ("server", "server/rpc"),
            ("server/rpc", "server/telemetry"),
            ("server/rpc", "server/catalog"),
            ("server/catalog", "server/store"),
            ("kernels/cuda/runtime", "kernels"),
            ("client/cli", "core/io"),
            ("tests/e2e", "server"),
        ]:
            with self.subTest(user=user, used=used):
                self.assertEqual(edge(user, used), [])

    def test_refuses_a_layer_above_or_beside(self):
        for user, used in [
            ("core", "core/io"),
            ("kernels", "proto"),
            ("client/cpp", "kernels"),
            ("server/store", "server/catalog"),
            ("server/scheduler", "server/catalog"),
            ("server/ops", "server/telemetry"),
            ("server/telemetry", "server/store"),
            ("server/rpc", "server"),
            ("server", "tests"),
        ]:
            with self.subTest(user=user, used=used):
                fault = f"{user}/a.cc:1: {user}/ may not use {used}/, but includes {used}/b.h"
                self.assertEqual(edge(user, used), [fault])

    def test_counts_generated_headers_as_proto(self):
        (fault,) = check({"kernels/a.cc": ["sparsewire/v1/array.pb.h"]})
        self.assertIn("kernels/ may not use proto/", fault)

    def test_refuses_a_relative_path_which_would_hide_the_layer(self):
        for header in ["../server/b.h", "b.h"]:
            (fault,) = check({"core/a.cc": [header], "core/b.h": [], "server/b.h": []})
            self.assertIn("by its path from the project's root", fault)

    def test_leaves_a_users_project_its_own_root(self):
        for root in ["examples/one", "tests/packages/one"]:
            self.assertEqual(check({f"{root}/a.cc": ["core/b.h"], f"{root}/core/b.h": []}), [])

    def test_refuses_a_folder_that_has_no_rule(self):
        for path in ["extras/a.cc", "server/extras/a.cc"]:
            (fault,) = check({path: []})
            self.assertIn("has no entry", fault)

    def test_names_the_route_by_which_abseil_reaches_a_cuda_file(self):
        (fault,) = check(
            {
                "kernels/a.cu": ["cstdint", "core/b.h"],
                "core/b.h": ["core/c.h"],
                "core/c.h": ["core/b.h", "absl/status/status.h"],
            }
        )
        self.assertRegex(fault, "^kernels/a.cu:2: .* core/b.h -> core/c.h -> absl/status/status.h$")

    def test_keeps_grpc_out_of_the_sdks_public_headers_only(self):
        (fault,) = check(
            {
                "client/cpp/client.h": ["proto/transport.h"],
                "client/cpp/client.cc": ["proto/transport.h"],
                "proto/transport.h": ["grpcpp/grpcpp.h"],
            }
        )
        self.assertRegex(fault, "^client/cpp/client.h:1: .* -> grpcpp/grpcpp.h$")
