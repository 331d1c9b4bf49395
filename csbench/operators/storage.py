"""Our operators as plain arrays, and back. docs/reference/formats.md gives the format."""

from collections.abc import Mapping

import numpy as np
import scipy

from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.layout import under
from csbench.operators.base import Operator
from csbench.operators.blocks import BlockDiagonal, Tiling
from csbench.operators.channels import PerChannel
from csbench.operators.coils import Coils
from csbench.operators.convert import as_operator
from csbench.operators.imperfect import EDGES, Imperfect
from csbench.operators.subsampled import Circulant, Subsampled


def stored(operator: object) -> dict[str, np.ndarray] | None:
    """Arrays of numbers and text that `np.savez` can keep. None for a foreign operator."""
    fields: dict[str, object]
    own = as_operator(operator)
    # Exact types: a user's subclass may compute something else.
    if type(own) is Subsampled:
        fields = {"kind": "subsampled", "transform": own.transform, "shape": own.signal_shape}
        fields |= {"kept": own.kept, "gain": own.gain}
    elif type(own) is Circulant:
        fields = {"kind": "circulant", "pattern": own.pattern, "kept": own.kept}
    elif type(own) is BlockDiagonal:
        fields = {"kind": "blocks", "shape": own.signal_shape, "block": own.block}
        if scipy.sparse.issparse(own.matrix):
            fields |= {"kind": "sparse_blocks", "data": own.matrix.data}
            fields |= {"indices": own.matrix.indices, "indptr": own.matrix.indptr}
        else:
            fields["matrix"] = own.matrix
    elif type(own) is PerChannel:
        fields = {"kind": "per_channel", "channels": len(own.parts)}
        for channel, part in enumerate(own.parts):
            if (arrays := stored(part)) is None:
                return None
            fields |= {f"{channel}.{name}": array for name, array in arrays.items()}
    elif type(own) is Imperfect and (arrays := stored(own.ideal)):
        fields = {"kind": "imperfect", "gains": own.gains, "shape": own.signal_shape}
        fields |= {"kernel": own.kernel, "edges": own.edges}
        fields |= {f"ideal.{name}": array for name, array in arrays.items()}
    elif type(own) is Coils and (arrays := stored(own.operator)):
        fields = {"kind": "coils", "maps": own.maps}
        fields |= {f"each.{name}": array for name, array in arrays.items()}
    else:
        return None
    return {name: np.array(value) for name, value in fields.items()}


def rebuilt(arrays: Mapping[str, np.ndarray]) -> Operator:
    """The operator that `stored` took apart. Other names among the arrays are ignored."""
    try:
        match kind := str(arrays["kind"]):
            case "subsampled":
                transform, gain = str(arrays["transform"]), float(arrays["gain"])
                return Subsampled(transform, arrays["shape"].tolist(), arrays["kept"], gain)
            case "circulant":
                return Circulant(arrays["pattern"], arrays["kept"])
            case "blocks" | "sparse_blocks":
                tiling = Tiling(arrays["shape"].tolist(), arrays["block"].tolist())
                matrix = arrays["matrix"] if kind == "blocks" else _sparse(arrays, tiling.size)
                return BlockDiagonal(matrix, tiling.shape, tiling.block)
            case "per_channel":
                channels = range(validate.whole_number("channels", int(arrays["channels"])))
                return PerChannel([rebuilt(under(f"{channel}.", arrays)) for channel in channels])
            case "coils":
                return Coils(rebuilt(under("each.", arrays)), arrays["maps"])
            case "imperfect":
                ideal, shape = rebuilt(under("ideal.", arrays)), tuple(arrays["shape"].tolist())
                edges = validate.choice("edges", str(arrays["edges"]), EDGES)
                return Imperfect(ideal, arrays["gains"], shape, arrays["kernel"], edges)
    except KeyError as error:
        raise InputError(f"The stored operator lacks an array: {error}.") from None
    except (InputError, ValueError, TypeError) as error:
        raise InputError(f"The stored operator is damaged: {error}") from None
    raise InputError(f"The stored operator is of the kind {kind!r}. Upgrade csbench to read it.")


def _sparse(arrays: Mapping[str, np.ndarray], columns: int) -> "scipy.sparse.csr_array":
    parts = arrays["data"], arrays["indices"], arrays["indptr"]
    matrix = scipy.sparse.csr_array(parts, shape=(len(parts[2]) - 1, columns))
    matrix.check_format(full_check=True)  # SciPy's products trust the indices.
    return matrix
