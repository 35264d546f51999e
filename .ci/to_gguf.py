"""Converts SmolLM2 from bf16 safetensors to a Q8_0 GGUF file for llama.cpp.

Usage: to_gguf.py MODEL_FOLDER OUT.gguf. Needs only the package `gguf`, whereas
llama.cpp's own converter needs PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

Json = dict[str, Any]


def read_json(path: Path) -> Json:
    document: Json = json.loads(path.read_bytes())
    return document


def add_architecture(writer: Any, config: Json) -> None:
    heads = config["num_attention_heads"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_tokenizer(writer: Any, folder: Path, config: Json) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    control, normal = gguf.TokenType.CONTROL, gguf.TokenType.NORMAL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(
        [control if number in special else normal for number in range(len(vocabulary))]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = read_json(folder / "tokenizer_config.json")["chat_template"]
    writer.add_chat_template(template)


def read_tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """Yields each tensor's name and its values as 32-bit floats."""
    raw = np.memmap(path, mode="r")
    header_end = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:header_end].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{path}: {name} is {entry['dtype']}, not BF16")
        start, end = (header_end + offset for offset in entry["data_offsets"])
        bits = np.asarray(raw[start:end]).view("<u2").astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(entry["shape"])


def add_tensors(writer: Any, folder: Path, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    quantised = gguf.GGMLQuantizationType.Q8_0
    rotated = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config["num_key_value_heads"],
    }
    for name, values in read_tensors(folder / "model.safetensors"):
        # llama.cpp rotates neighbouring pairs, and the checkpoint two halves.
        if heads := rotated.get(name.split(".")[-2]):
            halves = values.reshape(heads, 2, -1, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if values.ndim == 1:
            writer.add_tensor(gguf_name, values)
        else:
            blocks = gguf.quantize(values, quantised)
            writer.add_tensor(gguf_name, blocks, raw_dtype=quantised)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(sys.argv[2], "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, folder, config)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
