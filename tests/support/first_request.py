"""What this package does in a request that it should have done before."""

import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from thinc.api import Model

from thinc_endian_safe.hooks.proof import Proof


class _Imports(list):
    def find_spec(self, name, *_):
        self.append(name)


def late_work(request):
    """Proofs, imports and layers. It runs in a new thread, as a service's first request does."""
    imports, built, build = _Imports(), [], Model.__init__

    def note(model, name, *arguments, **options):
        built.append(name)
        build(model, name, *arguments, **options)

    with (
        ThreadPoolExecutor(1) as pool,
        mock.patch.object(Proof, "_judge", autospec=True, side_effect=Proof._judge) as judge,
        mock.patch.object(Model, "__init__", note),
        mock.patch.object(sys, "meta_path", [imports, *sys.meta_path]),
    ):
        pool.submit(request).result()
    proved = [call.args[0].part.operation for call in judge.call_args_list]
    # spaCy's parser makes one of these for every batch.
    return proved + imports + [name for name in built if name != "parser_step_model"]
