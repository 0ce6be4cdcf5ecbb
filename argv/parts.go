package argv

import "slices"

// In reports whether another call has the same override or variable.
func (p Part) In(inv *Invocation) bool {
	others := inv.Overrides()
	if p.IsVariable() {
		others = inv.Variables(p.Key)
	}
	return slices.ContainsFunc(others, func(other Part) bool { return other.Key == p.Key && other.Value == p.Value })
}

// Minus returns the parts of all that are not among some.
func Minus(all, some []Part) []Part {
	gone := make(map[Part]bool, len(some))
	for _, part := range some {
		gone[part] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(part Part) bool { return gone[part] })
}

// Culprits returns as few of the suspects as must be taken out to undo a harm.
func Culprits(suspects []Part, harmWithout func(taken []Part) bool) []Part {
	if len(suspects) == 0 || !harmWithout(nil) {
		return nil
	}
	// Each variable costs a question to git, so try first to clear them all at once.
	if overrides := slices.DeleteFunc(slices.Clone(suspects), Part.IsVariable); !harmWithout(overrides) {
		suspects = overrides
	}
	culprits := suspects
	const worthSorting = 256
	for _, part := range suspects[:min(len(suspects), worthSorting)] {
		if fewer := Minus(culprits, []Part{part}); !harmWithout(fewer) {
			culprits = fewer
		}
	}
	return culprits
}
