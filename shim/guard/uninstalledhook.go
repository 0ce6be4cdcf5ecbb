package guard

import (
	"slices"

	"gitlatch/config"
	"gitlatch/internal/hooks"
	"gitlatch/shim/facts"
)

// uninstalledHook finds hooks that HEAD declares and that nobody installed.
func uninstalledHook(f *facts.Facts) ([]Finding, error) {
	if f.Repo().WorkTree == "" {
		return nil, nil
	}
	// Asking for HEAD's files is worth it only on a hint from the work tree, or to make a refusal sure.
	sure := f.Policy.Mode(config.UninstalledHook, false) == config.Refuse || f.Inv.Is("push") && f.Mode(config.UninstalledHook) == config.Refuse
	if !sure && len(f.Uninstalled(hooks.WorkTree(f.Repo().WorkTree))) == 0 {
		return nil, f.Err()
	}
	finding, runnable, found := Uninstalled(f)
	if !found || f.ThrowAway() || f.IsCheckpoint() {
		return nil, f.Err()
	}
	// Refusing the commit would only put the work at risk. It gets no receipt, so the push waits for the hooks.
	finding.Inert = !runnable && f.Inv.Is("commit") && f.Policy.Mode(config.UninstalledHook, false) != config.Refuse
	return []Finding{finding}, f.Err()
}

// Uninstalled returns the finding for hooks that HEAD declares and git does not run, and
// whether the program that installs them is here.
func Uninstalled(f *facts.Facts) (finding Finding, runnable, found bool) {
	declared := f.Uninstalled(f.HeadFile)
	if len(declared) == 0 {
		return finding, false, false
	}
	// Managers share configs, so take one whose program is here.
	here := slices.IndexFunc(declared, func(d hooks.Declaration) bool { return d.Present(f.Inv.Env.Get("PATH")) })
	chosen := declared[max(here, 0)]
	install := atTop(f, chosen.Install())
	finding = Finding{
		What:  "this repository declares hooks in " + chosen.Path + ", but they are not installed",
		Why:   "They hold checks that all work here has to pass.",
		Do:    "Install them, then run the command again:",
		Steps: []string{install},
		Stuck: "If they cannot be installed",
	}
	finding.Note = finding.What + "; to install them: " + install
	if here < 0 {
		needs := chosen.Manager.Name + " is not here: install it, or the project's dependencies"
		finding.Do = "Their program " + needs + ". Then run this, and the command again:"
		finding.Note = finding.What + "; " + needs + ", then run: " + install
	}
	return finding, here >= 0, true
}
