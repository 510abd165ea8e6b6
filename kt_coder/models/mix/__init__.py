"""The default model: many KT contexts and a match model, mixed in SIMD lanes."""
