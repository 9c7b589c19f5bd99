"""Learn a cash machine from a log of its sessions, without running it. The log is made up."""

from pathlib import Path

import blackbox_learn as bl

sessions = bl.read_samples(Path(__file__).with_name("cash_machine_log.csv"))
model = bl.infer(sessions)

print(f"{len(sessions)} sessions give {len(model.states)} states.")
word = ["card", "bad pin", "bad pin", "good pin", "withdraw"]
for symbol, output in zip(word, model.run(word), strict=True):
    print(f"{symbol} -> {output}")
