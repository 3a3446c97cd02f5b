from tests import machines


def test_a_silent_fall_back_to_the_cpu_fails(taichi_python, cli, machine_file):
    gpu = machine_file(machines.linux(machines.RTX_4090))
    answer = cli("verify", "--json", "--python", taichi_python, "--machine", gpu, TI_ARCH="x64")
    result = answer.json["frameworks"]["taichi"]
    assert (answer.status, result["passed"], result["device"]) == (1, False, "cuda")
    assert "Taichi started on" in result["problem"]["details"]
