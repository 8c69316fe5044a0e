import pytest

from tests.metrics.reader import JSON_FILE, curve, patterns, read_output


@pytest.mark.parametrize("spec", [None, patterns(r"(loss)=(\S+)")], ids=["text", "pattern"])
@pytest.mark.parametrize(
    ("text", "step"),
    [
        *((each, 3) for each in ["epoch=3", "Epoch: 3", "epoch 3", "Epoch 3/10", "[Epoch 3]", "Epoch[3]"]),
        *((each, 3) for each in ["Epoch [3/10]", "Epoch: [3][10/500]", "EPOCH #003,", "step=9 epoch=3"]),
        ("'epoch': 1.5,", 1.5),
        ("global step 1,500", 1500),
        ("step=1e+03", 1000),
        ("best epoch: 2, step 7", 7),
        *(
            (each, None)
            for each in ["epochs=3", "max_epoch=3", "--epoch 3", "time per epoch: 3", "epoch: 3s"]
        ),
    ],
)
def test_the_step_is_read_from_the_line(spec, text, step):
    assert curve(read_output(f"{text} loss=0.5\n", spec=spec)[0]) == [(step, 0.5)]


def test_a_stated_name_replaces_the_usual_ones():
    output = "epoch=1 iter 40 loss=1\nepoch=2 loss=2\nEpoch 1/2\n5/5 - 1s - loss: 3\n"
    assert curve(read_output(output, step="iter")[0]) == [(40, 1), (None, 2), (None, 3)]


def test_a_pattern_may_find_the_step_itself():
    spec = patterns(r"name: (\w+), value: (\d+)")
    assert curve(read_output("name: epoch, value: 3; name: loss, value: 1", spec=spec)[0]) == [(3, 1)]


def test_each_record_has_its_own_step():
    output = '{"step": 9, "epoch": "1", "loss": 1}{"step": 18, "loss": 2}\n{"epoch": NaN, "loss": 3}'
    assert curve(read_output(output, spec=JSON_FILE)[0]) == [(1, 1), (18, 2), (None, 3)]


@pytest.mark.parametrize(("stated", "steps"), [(None, [9, 2]), ("epoch", [1, 2]), ("round", [9, 5])])
def test_a_report_has_the_stated_step_or_else_its_own(stated, steps):
    output = (
        'tunery-report {"epoch": 1, "step": 9, "loss": 1}\ntunery-report {"epoch": 2, "round": 5, "loss": 1}'
    )
    points, _ = read_output(output, step=stated)
    assert curve(points) == [(step, 1) for step in steps]
    assert all(point.reported for point in points)
