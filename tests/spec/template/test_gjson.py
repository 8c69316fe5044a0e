import pytest

from tunery.spec.template import gjson

CONDITIONS = [
    {"type": "Created", "status": "True", "tries": 1},
    {"type": "Complete", "status": "False", "tries": 3, "final": True},
    {"type": "Failed", "status": "True", "reason": 'a ")" b', "causes": ["oom", "node"]},
]
WORKLOAD = {"status": {"phase": "Succeeded", "succeeded": 1, "a.b": {"c": 1}, "conditions": CONDITIONS}}


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("status.phase", "Succeeded"),
        ("status|phase", "Succeeded"),
        (r"status.a\.b.c", 1),
        ("status.missing.x", None),
        ("status.conditions.1.type", "Complete"),
        ("status.conditions.9", None),
        ("status.conditions.#", 3),
        ("status.conditions.#.tries", [1, 3]),
        ("status.conditions.#.tries|0", 1),
        ("status.conditions.@reverse.0.type", "Failed"),
        ("status.[phase,missing,succeeded]", ["Succeeded", 1]),
        ('status.conditions.#(status=="True").type', "Created"),
        ('status.conditions.#(status == "True")#.type', ["Created", "Failed"]),
        ('status.conditions.#[status!="True"]#.type', ["Complete"]),
        ('status.conditions.#(type%"C*e?")#.type', ["Created"]),
        ('status.conditions.#(type!%"C*")#.type', ["Failed"]),
        ("status.conditions.#(tries>=2)#.type", ["Complete"]),
        ("status.conditions.#(final==true)#.type", ["Complete"]),
        ("status.conditions.#(reason)#.type", ["Failed"]),
        (r'status.conditions.#(reason=="a \")\" b").type', "Failed"),
        ('status.conditions.#(causes.#(=="oom"))#.type', ["Failed"]),
    ],
)
def test_a_path_finds_what_gjson_finds(path, found):
    assert gjson.find(path, WORKLOAD) == found


@pytest.mark.parametrize(
    ("path", "matched"),
    [
        ('status.conditions.#(type=="Failed")#|#(status=="True")#', True),
        ('status.conditions.#(type=="Complete")#|#(status=="True")#', False),
        ('status.conditions.#(type=="Complete")#|#(status=="False")#', True),
        ('status.conditions.#(type=="Failed")', True),
        ('status.[@this].#(phase=="Succeeded")#', True),
        ('status.[@this].#(phase=="Failed")#', False),
        ("[@this].#(status.succeeded>0)#", True),
        ("status.succeeded", False),
    ],
)
def test_only_an_object_or_a_list_with_items_is_a_match(path, matched):
    assert gjson.matches(path, WORKLOAD) is matched
    assert gjson.matches(path, {"spec": {}}) is False


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("", "the path ends too soon"),
        ('status.phase=="Done"', "a comparison belongs in a query"),
        ("status.conditions.#(type=='Done')#", "text in double quotes"),
        ('status.conditions.#(type=="Done" && status=="True")#', "chain two with #|#"),
        ('status.conditions.#(type=="Done"', "ends with )"),
        ("status.@flatten", "the modifiers are @this"),
        ("status.cond*", "cannot read '*'"),
        ("{.status.phase}", "a condition looks like"),
        ("#(" * 20, "nest at most 8 deep"),
        ("[@this,@this]." * 30 + "a", "at most 8 commas"),
        ("a." * 1000, "the limit is 1,000"),
    ],
)
def test_syntax_that_is_not_supported_is_refused(path, said):
    with pytest.raises(gjson.InvalidPath) as refusal:
        gjson.check(path)
    assert said in str(refusal.value)
