"""Compress a UTF-8 text file with the distilgpt2 language model, then restore it.

    pip install torch "transformers>=5.27"
    python examples/distilgpt2.py FILE

Both directions run the model one token at a time. One batched pass would encode faster, but its
probabilities differ from the stepwise ones by about 1e-6, and the decoder would refuse them.
"""

import lzma
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import kt_coder

NAME = "distilbert/distilgpt2"


class NextToken:
    """A causal language model behind `predict` and `update`."""

    def __init__(self, network) -> None:
        self.network = network
        self.context = [network.config.bos_token_id]
        self.cache = None

    @torch.inference_mode()
    def predict(self) -> torch.Tensor:
        unread = self.context if self.cache is None else self.context[-1:]
        output = self.network(torch.tensor([unread]), cache=self.cache, use_cache=True)
        self.cache = output.cache
        # In float32, a token far below the best one would get probability 0.
        return output.logits[0, -1].double().softmax(dim=0)

    def update(self, token: int) -> None:
        self.context.append(token)
        window = self.network.config.max_position_embeddings
        if len(self.context) > window:
            self.context, self.cache = self.context[-window // 2 :], None


def main(path: str) -> None:
    original = Path(path).read_bytes()
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    network = AutoModelForCausalLM.from_pretrained(NAME).eval()
    tokens = tokenizer.encode(original.decode(), verbose=False)

    encoder = kt_coder.Encoder()
    encoder.encode_with(tokens, NextToken(network))
    blob = encoder.finish()

    decoded = kt_coder.Decoder(blob).decode_with(NextToken(network))
    restored = tokenizer.decode(decoded.tolist(), clean_up_tokenization_spaces=False)
    if restored.encode() != original:
        sys.exit("the tokenizer did not give the text back")
    print(f"restored {len(original):,} bytes, {len(tokens):,} tokens")
    print(f"distilgpt2: {len(blob):,} bytes, for a log loss of {encoder.log_loss_bits / 8:,.1f}")
    print(f"xz:         {len(lzma.compress(original)):,} bytes")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
