"""The architecture of each family, from the configs of the two libraries that spaCy uses."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...errors import Unsupported
from .architecture import Architecture, EmbeddingNames, LayerNames

_CURATED_LAYER = LayerNames(
    ("mha.input",),
    "mha.output",
    "attn_output_layernorm",
    "ffn.intermediate",
    "ffn.output",
    "ffn_output_layernorm",
)
_BERT_LAYER = LayerNames(
    ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
_DISTILBERT_LAYER = LayerNames(
    ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)


class CuratedFamily(NamedTuple):
    """Where its parts are in the encoder's module."""

    embeddings: str = "embeddings"
    layer: str = "layers.{index}"
    counts_from_padding: bool = False


# By the start of their classes' names. CamemBERT and XLM-R are RoBERTa's classes.
CURATED = {
    "Albert": CuratedFamily(layer="groups.{group}.group_layers.0"),
    "Bert": CuratedFamily(),
    "Roberta": CuratedFamily(embeddings="embeddings.inner", counts_from_padding=True),
}


class HuggingFaceFamily(NamedTuple):
    layer: str
    layer_names: LayerNames
    # Each field of an Architecture that varies is in one of these two.
    options: Mapping[str, str]  # The name that its value has in the config.
    constants: Mapping[str, Any]
    token_types: str | None = None
    counts_from_padding: bool = False


_BERT = HuggingFaceFamily(
    "encoder.layer.{index}",
    _BERT_LAYER,
    options={
        "types": "type_vocab_size",
        "inner_width": "intermediate_size",
        "activation": "hidden_act",
        "epsilon": "layer_norm_eps",
    },
    constants={"pooler": "pooler.dense"},
    token_types="embeddings.token_type_embeddings",
)
_ROBERTA = _BERT._replace(counts_from_padding=True)
# By the config's `model_type`.
HUGGING_FACE = {
    "bert": _BERT,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
    "distilbert": HuggingFaceFamily(
        "transformer.layer.{index}",
        _DISTILBERT_LAYER,
        options={"inner_width": "hidden_dim", "activation": "activation"},
        constants={"types": 0, "epsilon": 1e-12},
    ),
}


def curated(
    name: str,
    *,
    embedding_width: int,
    hidden_width: int,
    intermediate_width: int,
    num_attention_heads: int,
    num_hidden_layers: int,
    hidden_act: str,
    vocab_size: int,
    type_vocab_size: int,
    max_position_embeddings: int,
    layer_norm_eps: float,
    padding_idx: int,
    num_hidden_groups: int = 1,
    **for_training: Any,
) -> Architecture:
    if num_hidden_groups < 1 or num_hidden_layers % num_hidden_groups:
        raise ValueError(f"{num_hidden_layers} layers do not make {num_hidden_groups} groups")
    family, repeats = CURATED[name], num_hidden_layers // num_hidden_groups
    places = [family.layer.format(index=i, group=i // repeats) for i in range(num_hidden_layers)]
    at = f"curated_encoder.{family.embeddings}."
    return Architecture(
        embeddings=EmbeddingNames(
            at + "word_embeddings",
            at + "position_embeddings",
            at + "token_type_embeddings",
            at + "layer_norm",
            at + "projection" if embedding_width != hidden_width else None,
        ),
        layers=tuple(_CURATED_LAYER.under(f"curated_encoder.{place}.") for place in places),
        vocabulary=vocab_size,
        max_positions=max_position_embeddings,
        types=type_vocab_size,
        embedding_width=embedding_width,
        width=hidden_width,
        inner_width=intermediate_width,
        heads=num_attention_heads,
        activation=hidden_act,
        epsilon=layer_norm_eps,
        padding_id=padding_idx,
        counts_from_padding=family.counts_from_padding,
    )


def hugging_face(config: Any) -> Architecture:
    if config.model_type not in HUGGING_FACE:
        raise Unsupported(
            f"a transformer of type {config.model_type!r} needs PyTorch. The types that do not "
            f"are {', '.join(HUGGING_FACE)}."
        )
    for option in ("is_decoder", "output_attentions"):
        if getattr(config, option, False):
            raise Unsupported(f"a transformer with {option} needs PyTorch")
    if (positions := getattr(config, "position_embedding_type", None)) not in (None, "absolute"):
        raise Unsupported(f"a transformer with {positions!r} positions needs PyTorch")
    family = HUGGING_FACE[config.model_type]
    places = [family.layer.format(index=index) for index in range(config.num_hidden_layers)]
    return Architecture(
        embeddings=EmbeddingNames(
            "embeddings.word_embeddings",
            "embeddings.position_embeddings",
            family.token_types,
            "embeddings.LayerNorm",
        ),
        layers=tuple(family.layer_names.under(f"{place}.") for place in places),
        vocabulary=config.vocab_size,
        max_positions=config.max_position_embeddings,
        embedding_width=config.hidden_size,
        width=config.hidden_size,
        heads=config.num_attention_heads,
        padding_id=config.pad_token_id,
        counts_from_padding=family.counts_from_padding,
        **{field: getattr(config, option) for field, option in family.options.items()},
        **family.constants,
    )
