"""Run each as `python -m benchmarks.NAME`, after `scripts/set-up bench`; see docs/figures.md."""
