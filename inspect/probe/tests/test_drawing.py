import base64
import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from probe.drawing import draw
from probe.errors import ProbeError

mpl.use("agg")
# The last matplotlib for Python 3.9 calls pyparsing by its old names.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:matplotlib")


@pytest.fixture
def plt():
    import matplotlib.pyplot as plt

    yield plt
    plt.close("all")


def bundle(value, path=""):
    return draw([{"v": value}], {"name": "v" + path})["bundle"]


def picture(value, path=""):
    return Image.open(io.BytesIO(base64.b64decode(bundle(value, path)["image/png"])))


def has_colour(image, colour):
    return (np.asarray(image.convert("RGB")) == colour).all(axis=2).any()


def test_a_figure_is_drawn_and_left_as_it_was(plt):
    figure, (left, right) = plt.subplots(1, 2, layout="constrained")
    left.plot([1, 3, 2], color="#ff0000", linewidth=5)
    left.yaxis.set_major_formatter(lambda value, _: f"{value} kg")
    figure.colorbar(right.imshow(np.arange(10_000.0).reshape(100, 100)))
    events = []
    figure.canvas.mpl_connect("draw_event", events.append)
    current = plt.figure()
    right.sharex(current.add_subplot())

    def state():
        return left.get_position().bounds, figure.stale, figure.dpi, plt.get_fignums(), plt.gcf()

    before = state()
    for value in (figure, left, left.lines[0]):
        assert has_colour(picture(value), (255, 0, 0))
    assert state() == before
    assert not events


def test_an_axes_of_a_subfigure_stands_for_the_whole_figure(plt):
    one, other = plt.figure().subfigures(1, 2)
    other.add_subplot().set_facecolor("#00ff00")
    assert has_colour(picture([one.add_subplot()], "[0]"), (0, 255, 0))


def test_a_huge_figure_is_drawn_small(plt):
    figure, axes = plt.subplots(figsize=(20, 10))
    label = axes.text(3, 3, "far away")
    assert 1500 < max(picture(figure).size) <= 1568
    label.set_position((1000, 1000))
    with pytest.raises(ProbeError) as caught:
        bundle(figure)
    assert "too much to draw" in caught.value.message


def test_a_figure_that_fails_to_draw_says_why(plt):
    figure, axes = plt.subplots()
    axes.xaxis.set_major_formatter(lambda *_: 1 / 0)
    with pytest.raises(ProbeError) as caught:
        bundle(figure)
    assert caught.value.code == "UNSUPPORTED"
    assert "ZeroDivisionError" in caught.value.message


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "CMYK", "I", "I;16", "F"])
def test_an_image_of_any_mode_keeps_its_light_and_dark(mode):
    image = Image.new("L", (3136, 40))
    image.paste(255, (0, 0, 1000, 40))
    image = image.convert(mode)
    before = set(vars(image))
    drawn = picture(image).convert("L")
    assert drawn.size == (1568, 20)
    assert drawn.getpixel((100, 10)) > 200 > 50 > drawn.getpixel((1400, 10))
    assert set(vars(image)) == before


def test_a_plotly_figure_gives_its_spec():
    go = pytest.importorskip("plotly.graph_objects")
    spec = bundle(go.Figure(go.Bar(y=[2, float("nan")])))["application/vnd.plotly.v1+json"]
    assert spec["data"] == [{"type": "bar", "y": [2, None]}]


def test_an_altair_chart_holds_its_data_and_writes_no_file(tmp_path, monkeypatch):
    alt = pytest.importorskip("altair")
    monkeypatch.chdir(tmp_path)
    chart = alt.Chart(pd.DataFrame({"a": [1, 2]})).mark_bar().encode(x="a")
    with alt.data_transformers.enable("json"):
        ((mime, spec),) = bundle(chart).items()
        assert alt.data_transformers.active == "json"
    assert mime.startswith("application/vnd.vegalite.v")
    assert list(spec["datasets"].values()) == [[{"a": 1}, {"a": 2}]]
    assert not list(tmp_path.iterdir())


def test_other_values_are_refused_without_running_their_code():
    class Pretender:
        def __getattribute__(self, name):
            raise AssertionError(name)

    with pytest.raises(ProbeError) as caught:
        bundle(Pretender())
    assert caught.value.code == "INVALID_INPUT"
    assert "Pretender" in caught.value.message
