"""Files, processes and threads: what every other adapter stands on."""
