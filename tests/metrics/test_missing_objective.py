from tunery.metrics.missing_objective import missing_objective


def test_the_name_that_was_found_is_shown():
    assert (
        missing_objective("val_accuracy", ["val_acc"])
        == "found `val_acc`; the objective is `val_accuracy`, and the nearest is `val_acc`"
    )


def test_the_closest_names_come_first_and_the_rest_are_counted():
    message = missing_objective("val_accuracy", [*(f"x{index}" for index in range(20)), "Val_Accuracy"])
    assert message.startswith("found `Val_Accuracy`, `x0`")
    assert "and 13 more" in message


def test_a_name_is_called_the_nearest_only_if_it_is_near():
    assert "nearest" not in missing_objective("val_accuracy", ["lr", "epoch"])
    assert missing_objective("mAP50", ["map", "metrics/mAP50(B)"]).endswith("nearest is `metrics/mAP50(B)`")


def test_with_no_names_it_says_how_to_print_one():
    assert missing_objective("loss", []).endswith("print a line such as `loss=0.93`")


def test_the_sources_note_replaces_that_hint():
    assert missing_objective("loss", [], "no file") == "found no metrics; the objective is `loss`: no file"


def test_an_objective_that_was_seen_is_not_called_misnamed():
    assert "no value that could be used" in missing_objective("loss", ["loss", "acc"])


def test_numbers_for_names_point_at_the_patterns_groups():
    assert "first group of a metricsFormat is the name" in missing_objective("loss", ["0.93"])


def test_a_callbacks_offer_to_stop_is_not_suggested_as_a_metric():
    assert missing_objective("auc", ["tunery:stops-itself", "val-rmse"]).startswith("found `val-rmse`;")
