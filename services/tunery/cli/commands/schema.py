def command() -> None:
    """Print the JSON Schema of an Experiment manifest, for editors."""
    import json

    from tunery.spec.model.schema import json_schema

    print(json.dumps(json_schema(), indent=2))
