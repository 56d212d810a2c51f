from workspaces import call


def test_the_flows_load_no_library_that_an_unchanged_tick_does_without(tmp_path):
    out, _ = call(tmp_path, "python", "-c", "import sys, microseg.flows.pipelines; print(*sys.modules)")
    assert {"prefect", "numba", "polars", "pypinyin", "torch"} & set(out.split()) == {"prefect"}
