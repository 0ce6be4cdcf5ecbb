package snapshot

type Plan struct{}
