package main

import "fmt"

// pushes times the check at the push: of work that has receipts, and of work that has none.
func pushes() {
	fmt.Println(overheadHeader)
	for _, c := range []struct {
		label, setup    string
		commits, stored int
		refspec         string
	}{
		{"1 checked commit", "", 1, 0, "main"},
		{"1 checked commit, to a new branch", "", 1, 0, "main:new"},
		{"1 checked commit, 10,000 receipts stored", "", 1, 10_000, "main"},
		{"1 checked commit, to a new branch, 10,000 receipts stored", "", 1, 10_000, "main:new"},
		{"1,000 checked commits", "", 1000, 0, "main"},
		{"1 checked commit, tracked hooks", "mv .git/hooks .githooks; git config core.hooksPath .githooks; git add -A; git commit -qm hooks; git push -q", 1, 0, "main"},
	} {
		sh("", "rm -rf pushed pushed.git")
		makeRepo("pushed", 2, 5)
		sh("pushed", fmt.Sprintf(`%s
			git tag start; mkdir -p .git/gitlatch; seq -f "1 %%040g commit 0123456789abcdef pre-commit $(git rev-parse HEAD)" %d >.git/gitlatch/receipts
			for n in $(seq %d); do %s commit -q --allow-empty -m $n; done; git gc -q; git push -q --no-verify origin main:refs/kept/main`, c.setup, c.stored, c.commits, shim))
		// The remote keeps the objects, so that sending them does not drown what is measured.
		rewind := `id=$(git rev-parse start); echo $id | tee ../pushed.git/refs/heads/main >.git/refs/remotes/origin/main
			rm -f ../pushed.git/refs/heads/new .git/refs/remotes/origin/new .git/gitlatch/arrivals`
		overhead(150, "`push` of "+c.label, job{dir: "pushed", before: rewind}, "push -q origin "+c.refspec)
	}

	fmt.Println("\n| Catching up on one commit | `git worktree add`, ms | Shim adds to the push, ms | Ratio |\n|---|--:|--:|--:|")
	for _, size := range []struct{ folders, files, rounds int }{{2, 5, 41}, {500, 200, 3}} {
		name := fmt.Sprint("late", size.folders)
		makeRepo(name, size.folders, size.files)
		push := job{dir: name, before: "echo $RANDOM >d1/xaaa; git commit -qm late d1/xaaa"}
		// The checkout has to go again too.
		checkout := job{dir: name}.with("/bin/sh", "-c", realGit+" worktree add -q --detach $TMPDIR/w && rm -r $TMPDIR/w .git/worktrees")
		checkout.env, push.env = []string{"TMPDIR=" + work + "/realgit"}, []string{"TMPDIR=" + work + "/realgit"}
		ms := race(size.rounds, push.with(realGit, "push", "-q"), push.with(shim, "push", "-q"), checkout)
		fmt.Printf("| %d files | %.1f | %.1f | %.2f |\n", size.folders*size.files, ms[2], ms[1]-ms[0], (ms[1]-ms[0])/ms[2])
	}
}
