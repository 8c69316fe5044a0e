"""The descriptor pool of Tunery's stubs.

The protocol fixes the full names of its messages, and `kubeflow-katib` registers the same names in protobuf's
default pool. A pool holds a name only once, so with ours there no process could import both packages.
"""

from google.protobuf.descriptor_pool import DescriptorPool

POOL = DescriptorPool()
