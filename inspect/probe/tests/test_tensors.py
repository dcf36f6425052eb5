import pytest
from probe.ondemand import sizes
from probe.ondemand.curves import curves_of
from support import assert_change_is_seen, cells, figures, look, refusal, shown, spy_class

torch = pytest.importorskip("torch")


def test_previews():
    assert shown(torch.tensor([[0.1, 2]])) == "shape (1, 2) float32 on cpu: 0.1, 2.0"
    weight = torch.nn.Parameter(torch.ones(1))
    assert shown(weight) == "shape (1,) float32 on cpu, requires grad: 1.0"
    assert shown(torch.tensor(3)) == "shape () int64 on cpu: 3"
    assert shown(torch.ones(1).expand(10**6, 10**6)).endswith("1.0, ...")


def test_other_devices_are_not_read():
    tensor = torch.ones(2, device="meta")
    assert shown(tensor) == "shape (2,) float32 on meta"
    assert "on meta" in look(tensor, stats=True)["notes"][0]
    assert refusal(tensor, "[0]").code == "UNSUPPORTED"


def test_pages_follow_the_strides():
    tensor = torch.arange(24).reshape(2, 3, 4).permute(2, 0, 1)
    expected = [[str(x)] for x in tensor.flatten().tolist()]
    assert cells(tensor, offset=5, limit=11) == expected[5:16]
    assert cells(tensor, "[1]") == [["1", "5", "9"], ["13", "17", "21"]]
    assert figures(tensor)["value"]["mean"] == "11.5"


def test_a_subclass_is_never_asked():
    calls = []

    def intercept(cls, function, types, args=(), kwargs=None):
        calls.append(function)

    cls = spy_class(
        torch.Tensor, calls, type(torch.Tensor), __torch_function__=classmethod(intercept)
    )
    tensor = torch.ones(1).as_subclass(cls)
    calls.clear()
    assert shown(tensor) == "shape (1,) float32 on cpu: 1.0"
    assert cells(tensor) == [["1.0"]]
    assert calls == []


def test_modules():
    model = torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.ReLU())
    assert shown(model) == "Sequential(0: Linear, 1: ReLU)"
    assert shown(model[0]) == "Linear(weight: (1, 2), bias: (1,))"
    assert look(model)["value"].startswith(f"{model!r}\n3 parameters")
    assert look(model, "[0].weight")["shape"] == [1, 2]
    loss = model[0](torch.ones(2)).sum()
    assert look(loss, ".grad")["value"] == "None"
    look(model, "[0].weight", stats=True)
    loss.backward()
    assert cells(model, "[0].weight.grad") == [["1.0", "1.0"]]
    assert_change_is_seen(model, lambda m: m[0].weight.data.add_(1))
    assert_change_is_seen(torch.zeros(10**5), lambda t: t[5000:5001].add_(1))


def test_a_chart_of_tensors():
    weight = torch.ones(1, requires_grad=True)
    for value in ([weight.sum() * 2, weight * 3], torch.arange(2, 4)):
        assert curves_of(value, "v", [])["lines"][0]["y"] == [2, 3]


def test_sizes(monkeypatch):
    monkeypatch.setattr(sizes, "_SECONDS", 60)
    model, data = torch.nn.Linear(1000, 1000), torch.ones(1_000_000)
    loss = model(torch.ones(1000)).sum()
    loss.backward()
    values = {"model": model, "data": data, "head": data[:5], "losses": [loss]}
    answer = sizes.weigh_all([sizes.Holder(name, values, name) for name in values], {})
    rows = {row["name"]: row for row in answer["sizes"]}
    assert [rows[name]["bytes"] // 100_000 for name in values] == [80, 40, 0, 0]
    assert rows["head"]["sharedWith"] == ["data"]
    assert rows["losses"]["graph"]
    assert not any(row["partial"] for row in rows.values())


def test_a_module_counts_and_lists_its_parameters():
    shared = torch.nn.Linear(2, 3)
    shared.bias.requires_grad = False
    model = torch.nn.Sequential(shared, torch.nn.ReLU(), shared).eval()
    summary = "9 parameters (6 trainable), float32 on cpu, in eval mode"
    assert look(model)["value"] == f"{model!r}\n{summary}"
    assert look(model, page=True)["page"]["rows"] == [
        ["'0.weight'", "(3, 2)", "float32", "cpu", "True"],
        ["'0.bias'", "(3,)", "float32", "cpu", "False"],
    ]
    assert "0 parameters, more not yet initialized" in look(torch.nn.LazyLinear(2))["value"]
