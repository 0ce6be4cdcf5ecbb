package realgit_test

import (
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/realgit"
	"gitlatch/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// What the files alone tell.
const (
	nothing = iota
	place
	placeAndConfig
)

// Each setup ends in the folder where the call starts. In env and globals, $CASE is expanded.
var layouts = []struct {
	name, setup, env, globals string
	told                      int
}{
	{name: "plain", told: placeAndConfig},
	{name: "below the top", setup: "mkdir -p x/y; cd x/y", told: placeAndConfig},
	{name: "through a link", setup: "mkdir x; ln -s repo/x ../link; cd ../link", told: placeAndConfig},
	{name: "-C past a link", setup: "mkdir x; ln -s repo/x ../link; cd ..", globals: "--no-pager -C link -C ..", told: placeAndConfig},
	{name: "packed", setup: "git tag -am v v1; git gc -q", told: placeAndConfig},
	{name: "loose over packed", setup: "git pack-refs --all; git rm -q a.txt -f; git commit -qm gone; git branch -f side", told: placeAndConfig},
	{name: "a tag like the branch", setup: "git tag side; git branch -D side; git branch x/side; git pack-refs --all", told: placeAndConfig},
	{name: "detached", setup: "git checkout -q --detach", told: placeAndConfig},
	{name: "unborn", setup: "git checkout -q --orphan größe/x", told: placeAndConfig},
	{name: "worktree", setup: "git worktree add -q ../w side; cd ../w", told: placeAndConfig},
	{name: "relative git file", setup: `mv .git ../elsewhere; printf 'gitdir: ../elsewhere\r\n' > .git`, told: placeAndConfig},
	{name: "nested", setup: "git init -q in; cd in", told: placeAndConfig},
	{name: "shallow", setup: `git clone -q --depth 1 "file://$PWD" ../c; cd ../c`, told: placeAndConfig},
	{name: "user config", setup: "mkdir -p ~/.config/git; printf '[a]b=1' > ~/.config/git/config; git config -f ~/.gitconfig a.b 2", told: placeAndConfig},
	{name: "XDG", setup: "mkdir ../git; printf '[a]b=1' > ../git/config", env: "XDG_CONFIG_HOME=$CASE", told: placeAndConfig},
	{name: "chosen files", setup: "printf '[a]b' > ../g", env: "GIT_CONFIG_GLOBAL=$CASE/g GIT_CONFIG_SYSTEM=$CASE/g", told: placeAndConfig},
	{name: "no files", setup: "printf '[a]b' > ../g", env: "GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=$CASE/g GIT_CONFIG_NOSYSTEM=1", told: placeAndConfig},
	{name: "overrides", globals: "-c A.B.C=d=e -c a.b -c a.b=", told: placeAndConfig,
		env: "GIT_CONFIG_PARAMETERS='x.Y=it'\\''s' GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=K.l GIT_CONFIG_VALUE_0=m GIT_CONFIG_KEY_1=unused"},
	{name: "overrides that come too late", globals: "-c core.bare=true -c core.worktree=/ -c safe.bareRepository=explicit", told: placeAndConfig},

	{name: "include by override", setup: "printf '[a]b' > ../g", globals: "-c include.path=$CASE/g", told: place},
	{name: "system config after all", setup: "printf '[a]b' > ../g", env: "GIT_CONFIG_SYSTEM=$CASE/g GIT_CONFIG_NOSYSTEM=0", told: place},
	{name: "include", setup: "printf '[a]b' > ../g; git config include.path ../../g", told: place},
	{name: "includeIf", setup: "printf '[a]b' > ../g; git config --global includeIf.onbranch:main.path ../g", told: place},

	{name: "no repository", setup: "cd .."},
	{name: "-C to nowhere", globals: "-C nowhere"},
	{name: "-C to a file", globals: "-C a.txt"},
	{name: "in the git folder", setup: "cd .git/refs"},
	{name: "bare, inside a checkout", setup: "git init -q --bare b; cd b"},
	{name: "made bare", setup: "git config core.bare true"},
	{name: "empty git folder", setup: "mkdir -p x/.git; cd x"},
	{name: "git folder without HEAD", setup: "git init -q x; rm x/.git/HEAD; cd x"},
	{name: "linked git folder", setup: "mv .git ../elsewhere; ln -s ../elsewhere .git"},
	{name: "broken git file", setup: "mkdir x; echo 'gitdir: gone' > x/.git; cd x"},
	{name: "another work tree", setup: "git config core.worktree $CASE/home"},
	{name: "worktree config", setup: "git config extensions.worktreeConfig true; git config --worktree a.b c"},
	{name: "sha256", setup: "git init -q --object-format=sha256 x; cd x; git commit -q --allow-empty -m x"},
	{name: "future format", setup: "git config core.repositoryFormatVersion 9"},
	{name: "borrowed objects", setup: "git clone -qs . ../c; cd ../c"},
	{name: "replaced", setup: "git replace HEAD side"},
	{name: "replaced and packed", setup: "git replace HEAD side; git pack-refs --all; rm -rf .git/refs/replace"},
	{name: "symbolic branch", setup: "git symbolic-ref refs/heads/alias refs/heads/main; git symbolic-ref HEAD refs/heads/alias"},
	{name: "empty ref", setup: ": > .git/refs/heads/main"},
	{name: "missing commit", setup: "printf '%040d\\n' 1 > .git/refs/heads/main"},
	{name: "broken user config", setup: "echo '[' > ~/.gitconfig"},
	{name: "relative user config", env: "GIT_CONFIG_GLOBAL=g"},
	{name: "GIT_DIR", env: "GIT_DIR=$CASE/remote.git"},
	{name: "ceiling", setup: "mkdir x; cd x", env: "GIT_CEILING_DIRECTORIES=$CASE/repo"},
	{name: "a later git's variable", env: "GIT_NEWS=1"},
	{name: "key without a section", globals: "-c a=c"},
	{name: "key with a bad name", globals: "-c a.1=c"},
	{name: "key with a bad section", env: "GIT_CONFIG_PARAMETERS='a_.b'="},
	{name: "--config-env", globals: "--config-env a.b=UNSET"},
	{name: "count too high", env: "GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=a.b GIT_CONFIG_VALUE_0="},
	{name: "count in words", env: "GIT_CONFIG_COUNT=one"},
	{name: "unquoted parameter", env: "GIT_CONFIG_PARAMETERS=a.b=c"},
	{name: "another's", setup: "chown 12345 ."},
	{name: "another's git folder", setup: "chown 12345 .git"},
}

func TestResolve_saysWhatGitSays(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("git is always asked")
	}
	const usual = "HEAD HEAD~ HEAD~0 HEAD~1 main~1 side origin/main origin/side~1 twice three "
	const odd = "@ @~ HEAD^ HEAD~9 HEAD~1~ HEAD~+1 HEAD~x ~1 ORIG_HEAD FETCH_HEAD config origin annotated annotated~1 refs/heads/main heads/side " +
		"bisect/bad main-worktree/HEAD main@{1} main:sub :/base nothing ../HEAD"
	for _, then := range []string{"", "git pack-refs --all", "git worktree add -q --detach ../w; cd ../w; git update-ref refs/bisect/bad side"} {
		b := testbed.New(t)
		lines := strings.Fields(b.Setup(`git tag twice side; git branch twice; git update-ref refs/three side; git tag three; git tag -am a annotated
			git remote set-head origin main; git update-ref ORIG_HEAD side; git branch ORIG_HEAD; git update-ref refs/bisect/bad main
			for name in @ refs/heads/main main-worktree/HEAD $(git rev-parse main); do git update-ref refs/tags/$name side; done
			` + then + "\ngit rev-parse main; pwd").Stdout)
		git, _ := realgit.Find("", b.Environ(), lines[1])
		for _, name := range strings.Fields(usual + odd + " " + lines[0] + " " + lines[0][:8]) {
			want, _ := git.Resolve(name + "^{commit}")
			if got, err := git.Files(false).Resolve(name); err == nil && got != want || err != nil && slices.Contains(strings.Fields(usual), name) {
				t.Errorf("%s after %q: the files say %q (%v), and git %q", name, then, got, err, want)
			}
		}
	}
}

func TestFiles_sayWhatGitSays(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("git is always asked")
	}
	for _, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			if t.Parallel(); strings.HasPrefix(layout.setup, "chown") && os.Geteuid() != 0 {
				t.Skip("needs root")
			}
			b := testbed.New(t)
			words := func(s string) []string { return strings.Fields(strings.ReplaceAll(s, "$CASE", b.Root)) }
			lines := strings.Split(strings.TrimSpace(b.Setup(layout.setup+"\npwd").Stdout), "\n")
			env, told := append(b.Environ(), words(layout.env)...), layout.told
			if testbed.Git() != "/usr/bin/git" && !strings.Contains(layout.env, "SYSTEM") {
				told = min(told, place)
			}
			git, err := realgit.Find("", env, lines[len(lines)-1])
			if err != nil {
				t.Fatal(err)
			}
			git = git.With(words(layout.globals)...)
			files := git
			files.Path = "/nonexistent" // so that each question fails

			got, err := files.StartRepo("a.txt").Wait()
			want, _ := git.AskRepo("a.txt").Wait()
			if (err == nil) != (told >= place) || err == nil && !reflect.DeepEqual(got, want) {
				t.Fatalf("the files say %+v (%v), and git %+v", got, err, want)
			}
			gotConfig, err := files.StartConfig().Wait()
			wantConfig, _ := git.AskConfig().Wait()
			if told >= place && (err == nil) != (told == placeAndConfig) || err == nil && !slices.Equal(gotConfig, wantConfig) {
				t.Errorf("the files say %+v (%v), and git %+v", gotConfig, err, wantConfig)
			}
			for _, name := range []string{"main", "side", "sid", "main/x", "x", "../heads/main", "main.lock", "HEAD", ""} {
				want, _ := git.Output("show-ref", "--hash", "--verify", "refs/heads/"+name)
				if got, err := files.Branch(name); err == nil && got != strings.TrimSpace(want) || err != nil && name == "side" && told >= place {
					t.Errorf("branch %q: the files say %q (%v), and git %q", name, got, err, want)
				}
			}
		})
	}
}
