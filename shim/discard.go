package shim

import "gitlatch/internal/audit"

func (d *Decision) saveSnapshot(*audit.Record) {}
