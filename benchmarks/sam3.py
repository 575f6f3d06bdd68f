"""Time our SAM 3 inference and LoRA step against plain transformers, on full-size random weights.

    python benchmarks/sam3.py [--side PIXELS] [--prompts N] [--precision auto|bf16|fp32]

All three ways share one network, one precision and one loss:

- per prompt: one whole forward pass for each prompt
- reuse: transformers' documented recipe, with `vision_embeds` computed once and `text_embeds` cached
- ours: the semantic path alone
"""

import argparse
import tempfile
import time
from collections.abc import Callable

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from tomatoforge.segmentation.attention import ATTENTION
from tomatoforge.segmentation.devices import autocast, best_device
from tomatoforge.segmentation.prompts import phrase_classes
from tomatoforge.segmentation.record import UNTRAINED
from tomatoforge.segmentation.sam3 import Sam3
from tomatoforge.segmentation.segmenter import enlarged, normalised
from tomatoforge.training import TRAINING_PRESETS

DEVICE = best_device()
ON_GPU = DEVICE.type == "cuda"


class RandomSam3(Sam3):
    def _load_network(self, source: str) -> transformers.Sam3Model:
        config = transformers.Sam3Config()
        config.image_size = self.record.window
        with DEVICE:
            return transformers.Sam3Model(config)


def random_model(side: int) -> Sam3:
    symbols = sorted(ByteLevel.alphabet())
    words = [*symbols, *(f"{symbol}</w>" for symbol in symbols), "<|startoftext|>", "<|endoftext|>"]
    with tempfile.TemporaryDirectory() as folder:
        transformers.CLIPTokenizer(
            vocab={word: i for i, word in enumerate(words)}, merges=[]
        ).save_pretrained(folder)
        return RandomSam3(UNTRAINED["sam3"].but(base=folder, window=side, presence_gating=False), None).eval()


def ways(
    model: Sam3, image: torch.Tensor, phrases: list[str], precision: str
) -> dict[str, Callable[[], torch.Tensor]]:
    """Each gives (1, prompts, side, side) logits."""
    network, pixels = model.network, normalised(image, (0.5,) * 3, (0.5,) * 3)
    tokens = [
        model.tokenizer(p, padding="max_length", max_length=32, return_tensors="pt").to(DEVICE)
        for p in phrases
    ]
    with torch.no_grad(), autocast(DEVICE, precision):
        texts = [network.get_text_features(**each) for each in tokens]

    def per_prompt() -> torch.Tensor:
        model.use_attention("sdpa")
        return enlarged(torch.cat([network(pixels, **each).semantic_seg for each in tokens], 1), image)

    def reuse() -> torch.Tensor:
        model.use_attention("sdpa")
        vision = network.get_vision_features(pixels)
        maps = [
            network(
                vision_embeds=vision, text_embeds=text, attention_mask=each["attention_mask"]
            ).semantic_seg
            for text, each in zip(texts, tokens, strict=True)
        ]
        return enlarged(torch.cat(maps, 1), image)

    def ours() -> torch.Tensor:
        model.use_attention(ATTENTION)
        return model(image, [[phrase] for phrase in phrases]).logits

    return {"ours": ours, "reuse": reuse, "per prompt": per_prompt}


def report(title: str, jobs: dict[str, Callable], run: Callable[[Callable], None], repeats: int) -> float:
    """The reuse recipe's time over ours, from the best of interleaved repeats: the first warms up."""
    seconds, peaks = dict.fromkeys(jobs, float("inf")), {}
    for _ in range(repeats):
        for name, job in jobs.items():
            if ON_GPU:
                torch.cuda.reset_peak_memory_stats()
            start = time.perf_counter()
            run(job)
            if ON_GPU:
                torch.cuda.synchronize()
                peaks[name] = f", peak {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB"
            seconds[name] = min(seconds[name], time.perf_counter() - start)
    for name, best in seconds.items():
        print(f"{title:10} {name:10} {best:7.3f} s, {best / seconds['ours']:.2f}× ours{peaks.get(name, '')}")
    return seconds["reuse"] / seconds["ours"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--side", type=int, default=1008 if ON_GPU else 336)
    parser.add_argument("--prompts", type=int, default=4)
    parser.add_argument("--precision", choices=["auto", "bf16", "fp32"], default="auto")
    parser.add_argument("--repeats", type=int, default=10 if ON_GPU else 2)
    options = parser.parse_args()
    torch.manual_seed(0)
    model = random_model(options.side)
    image = torch.randint(256, (1, options.side, options.side, 3), dtype=torch.uint8, device=DEVICE)
    phrases = [*model.record.prompts, *phrase_classes(model.record.prompts)][: options.prompts]
    jobs = ways(model, image, phrases, options.precision)
    with autocast(DEVICE, options.precision):
        precision = "bf16" if torch.is_autocast_enabled(DEVICE.type) else "fp32"
    size = sum(parameter.numel() for parameter in model.parameters()) / 1e6
    machine = torch.cuda.get_device_name() if ON_GPU else f"{torch.get_num_threads()} CPU threads"
    print(f"{size:.0f}M parameters, {options.side} pixels, {len(phrases)} prompts, {precision}, {machine}")

    maps = {}

    def infer(job: Callable) -> None:
        with torch.no_grad(), autocast(DEVICE, options.precision):
            maps[job] = job()

    ratio = report("inference", jobs, infer, options.repeats)
    ours, theirs = maps[jobs["ours"]], maps[jobs["reuse"]]
    print(
        f"our logits differ from the recipe's by {(ours - theirs).norm() / theirs.norm():.2%} of their norm"
    )

    lora = TRAINING_PRESETS.load("sam3-lora").lora
    model.tune_with_lora(lora.rank, lora.alpha, lora.blocks)
    model.train()
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], 1e-5, fused=True)

    def step(job: Callable) -> None:
        with autocast(DEVICE, options.precision):
            logits = job()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, torch.zeros_like(logits)).backward()
        optimiser.step()
        optimiser.zero_grad()

    report("LoRA step", jobs, step, options.repeats)
    print(f"ratio: {ratio:.2f}")


if __name__ == "__main__":
    main()
