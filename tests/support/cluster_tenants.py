"""What a team can do from its own namespace, and saving and restoring its experiments."""

import json

from tests.support.cluster import TUNERY_IMAGE
from tests.support.processes import tunery

# Each argument is a call, as JSON. It prints their status codes.
_CALLER = """
import json, sys, grpc
from tunery_proto import api_pb2 as api, observations_pb2 as own, sidecar_pb2
log = {"metric_logs": [{"time_stamp": "2025-01-01T00:00:00Z", "metric": {"name": "loss", "value": "-999"}}]}
katib, ours = "api.v1.beta1.DBManager/", "tunery.v1.Observations/"
def requests(trial):
    return {
        "read": (katib + "GetObservationLog", api.GetObservationLogRequest(trial_name=trial)),
        "page": (ours + "ReadFirstPage", own.ReadPointsRequest(trial_name=trial)),
        "report": (
            katib + "ReportObservationLog",
            api.ReportObservationLogRequest(trial_name=trial, observation_log=log)
        ),
        "open": (ours + "OpenStream", own.OpenStreamRequest(stream={"trial_name": trial, "attempt": 9})),
        "delete": (katib + "DeleteObservationLog", api.DeleteObservationLogRequest(trial_name=trial)),
        "purge": (ours + "PurgeTrials", own.PurgeTrialsRequest(trial_names=[trial])),
        "suggest": ("api.v1.beta1.Suggestion/GetSuggestions", api.GetSuggestionsRequest()),
        "rules": ("api.v1.beta1.EarlyStopping/GetEarlyStoppingRules", api.GetEarlyStoppingRulesRequest()),
        "drain": ("tunery.v1.Sidecar/Drain", sidecar_pb2.DrainRequest(final=True)),
    }
codes = []
for address, call, trial, token in map(json.loads, sys.argv[1:]):
    method, request = requests(trial)[call]
    try:
        metadata = [("authorization", f"Bearer {token}")] * bool(token)
        grpc.insecure_channel(address).unary_unary("/" + method)(request.SerializeToString(), 60, metadata)
        codes.append("OK")
    except grpc.RpcError as error:
        codes.append(error.code().name)
print(json.dumps(codes))
"""
DENIED = "PERMISSION_DENIED"


def call_from(namespace, *calls):
    """From a plain pod with no credentials. A call is an address, a kind, a trial and a token."""
    arguments = (json.dumps([*call, None][:4]) for call in calls)
    done = namespace.kubectl("exec", "plain", "--", "python", "-c", _CALLER, *arguments)
    return json.loads(done.stdout)


def run_plain_pod(namespace):
    pod = json.dumps({"spec": {"terminationGracePeriodSeconds": 0}})
    namespace.kubectl(
        "run", "plain", f"--image={TUNERY_IMAGE}", f"--overrides={pod}", "--command", "--", "sleep", "9999"
    )


def points(namespace, trial):
    """Their values as a user reads them, or the error."""
    done = tunery("metrics", trial, "--kube", "-n", namespace.name, "--json")
    return [point["value"] for point in json.loads(done.stdout)] if done.returncode == 0 else done.stderr


def saved_objects(namespace):
    """Of finished experiments, once the operator has saved their statuses."""

    def all_saved():
        objects = namespace.items("experiments,trials")
        return all("tunery/saved-status" in each["metadata"]["annotations"] for each in objects) and objects

    return namespace.wait(all_saved, "the statuses to be saved")


def lose_objects(namespace, objects):
    """As with the cluster itself: nobody purges their points."""
    for each in objects:
        namespace.patch(each["kind"], each["metadata"]["name"], {"metadata": {"finalizers": None}})
    namespace.delete("experiments,trials", "--all")


def create_objects(namespace, objects):
    moved = [each | {"metadata": each["metadata"] | {"namespace": namespace.name}} for each in objects]
    namespace.kubectl("create", "--filename=-", documents=moved)
