package main

import (
	"fmt"
	"strings"
)

// pushHistory makes a remote with $N commits by $WHO on main and a branch on each of them, and a
// copy of them all on another base.
const pushHistory = `rm -rf forced forced.git; git init -q --bare forced.git; git init -q -b main forced; cd forced
git remote add origin ../forced.git
chain() {
	for i in $(seq 0 $N); do
		printf 'commit refs/heads/%s\nmark :%d\nauthor W <%s> %d +0000\ncommitter B <b@example.invalid> %d +0000\n' $1 $((i + 1)) $WHO $((1700000000 + i)) $((1700000000 + i + $2))
		printf 'data <<.\n%s\n.\nM 644 inline f%d\ndata <<.\n%d\n.\n' "$1 $i" $i $i
		printf 'reset refs/heads/%s-of/%d\nfrom :%d\n' $1 $i $((i + 1))
	done | git fast-import --quiet
}
chain main 0; chain copy 5000; git reset -q --hard
git push -q origin main copy-of/0 'refs/heads/main-of/*:refs/old/*' 'refs/heads/copy-of/*:refs/new/*'; git pack-refs --all`

func forcedPushes() {
	fmt.Println("| Forced push | Items | Bare git, ms | Shim adds, ms | Ratio |\n|---|--:|--:|--:|--:|")
	const resetMain = "git -C ../forced.git update-ref refs/heads/main $(git rev-parse main)"
	const resetRefs = "git push -qf origin 'refs/heads/main-of/*:refs/heads/b/*'"
	for _, row := range []struct{ name, who, before, push string }{
		{"drops own commits", "b@example.invalid", resetMain, "origin +main-of/0:main"},
		{"rewrites a colleague's commits", "c@example.invalid", resetMain, "origin +copy:main"},
		{"moves refs off own commits", "b@example.invalid", resetRefs, "origin +refs/heads/copy-of/*:refs/heads/b/*"},
		{"moves refs off a colleague's commits", "c@example.invalid", resetRefs + "; git -C ../forced.git update-ref -d refs/heads/main", "origin +refs/heads/copy-of/*:refs/heads/b/*"},
	} {
		for _, items := range []int{1, 1000} {
			sh("", fmt.Sprintf("N=%d WHO=%s\n%s; git -C ../forced.git symbolic-ref HEAD refs/heads/none", items, row.who, pushHistory))
			j := job{dir: "forced", before: row.before}
			args := append([]string{"push", "-q"}, strings.Fields(row.push)...)
			ms := race(5, j.with(realGit, args...), j.with(shim, args...))
			fmt.Printf("| %s | %d | %.0f | %.0f | %.1f |\n", row.name, items, ms[0], ms[1]-ms[0], ms[1]/ms[0])
		}
	}
}
