package main

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gitlatch/internal/dev/testbed"
)

const checkPolicy = `
[[rule]]
id = "no-todo"
pattern = 'TODO'
why = "It is 100% forgotten.\n::error::\u001b[2J"
instead = "Open an issue."

[[rule]]
id = "trial"
pattern = 'FIXME'
mode = "observe"
why = "w"
instead = "i"
`

func checkBed(t *testing.T) *testbed.Bed {
	t.Parallel()
	b := testbed.New(t)
	b.Write("repo/.gitlatch.toml", checkPolicy)
	b.Setup("save rules; git push -q")
	return b
}

func expectStatus(t *testing.T, result testbed.Result, status int, texts ...string) string {
	t.Helper()
	if result.Code != status {
		t.Fatalf("want status %d:\n%s", status, result)
	}
	testbed.Contains(t, result.Stdout+result.Stderr, texts...)
	return result.Stdout
}

func TestCheck_formats(t *testing.T) {
	b := checkBed(t)
	expectStatus(t, b.Run("echo TODO >> a.txt; echo FIXME > f; git add f; gitlatch check"), 0, "gitlatch: observed: the rule trial")
	b.Setup(`printf 'x\n\e[1m TODO\n' > 'a:b,c #.txt'; git add .`)

	out := expectStatus(t, b.Run("cd sub; gitlatch check"), 1, "gitlatch: refused: the rule no-todo fires on 2 added lines", `a:b,c #.txt:2: \x1b[1m TODO`)
	out += expectStatus(t, b.Run("GITHUB_STEP_SUMMARY=../summary gitlatch check --format github"), 1,
		"::error file=a%3Ab%2Cc #.txt,line=2,title=no-todo::It is 100%25 forgotten. ::error::", "::warning file=f,line=1,title=trial::")
	if strings.Contains(out, "\x1b") || strings.Contains(out, "\n::error::") {
		t.Errorf("the rule's words act: %q", out)
	}
	b.Setup("grep -q '^    a.txt:3: TODO' ../summary")

	var report struct {
		Findings []struct{ Rule, Path, Text string }
	}
	if err := json.Unmarshal([]byte(expectStatus(t, b.Run("gitlatch check --format json"), 1)), &report); err != nil || len(report.Findings) != 3 || report.Findings[1].Path != "a:b,c #.txt" {
		t.Errorf("%+v, %v", report, err)
	}
	validateSARIF(t, expectStatus(t, b.Run("gitlatch check --format sarif"), 1, `"uri": "a%3Ab,c%20%23.txt"`))
	validateSARIF(t, expectStatus(t, b.Run("gitlatch check HEAD~1..HEAD --format sarif"), 0, `"results": []`))
	b.Policy("[[rule]]\nid = 'm'\non = 'message'\npattern = 'rules'\nwhy = 'w'\ninstead = 'i'\n" +
		"[[rule]]\nid = 'b'\non = 'branch'\npattern = 'x'\nwhy = 'w'\ninstead = 'i'")
	validateSARIF(t, expectStatus(t, b.Run("gitlatch check HEAD~1..HEAD --branch x --format sarif"), 1, ` rules: w i"`, `"x: w i"`))
	expectStatus(t, b.Run("gitlatch check --format xml"), 2, "want one of")
}

func validateSARIF(t *testing.T, document string) {
	t.Helper()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open("testdata/sarif/schema.json.gz")
	must(err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	must(err)
	source, err := jsonschema.UnmarshalJSON(unpacked)
	must(err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(compiler.AddResource("sarif.json", source))
	schema, err := compiler.Compile("sarif.json")
	must(err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	must(err)
	must(schema.Validate(value))
}

func TestCheck_range(t *testing.T) {
	b := checkBed(t)
	b.Setup(`git switch -qc topic; git rm -q .gitlatch.toml; save 'drop the rules'; echo TODO > f; save bad
		git switch -q main; echo TODO > theirs; save theirs; git switch -q topic; git merge -q --no-edit main; git push -q origin main topic`)
	for _, revisions := range []string{"main..HEAD", "origin/main...topic", "main.."} {
		expectStatus(t, b.Run("gitlatch check "+revisions), 1, "fires on 1 added line\n    f:1: TODO")
	}
	expectStatus(t, b.Run("gitlatch check HEAD..HEAD"), 0)
	expectStatus(t, b.Run("gitlatch check main"), 2, "main..HEAD")
	expectStatus(t, b.Run("gitlatch check nothing..HEAD"), 2, `"nothing" is no commit`)

	b.Setup("git clone -q --depth 1 -b topic file://$CASE/remote.git ../shallow")
	result := b.Run("cd ../shallow; gitlatch check origin/main..HEAD")
	expectStatus(t, result, 2, "shallow")
	expectStatus(t, b.Run("cd ../shallow; git fetch -q --depth 1 origin main:refs/remotes/origin/main; gitlatch check origin/main..HEAD"), 2, "shallow")
	_, fetch, _ := strings.Cut(result.Stderr, "first: ")
	expectStatus(t, b.Run("cd ../shallow; "+fetch+"gitlatch check origin/main..HEAD"), 1, "f:1: TODO")

	expectStatus(t, b.Run("git rm -q f; save fixed; gitlatch check main..HEAD"), 0)
	expectStatus(t, b.Run("echo oops > .gitlatch.toml; save broken; gitlatch check main..HEAD"), 2, ".gitlatch.toml:1")
}

func TestCheck_history(t *testing.T) {
	b := checkBed(t)
	b.Setup("echo TODO 1 > f; save one; printf 'TODO 2\nTODO 3\n' >> f; save two; git mv f g; save three")
	expectStatus(t, b.Run("gitlatch check --history 100 | tr -s ' '"), 0, "no-todo 2 of 6 3 ", " f:2: TODO 2\n", "trial 0 of 6 0")
	expectStatus(t, b.Run("gitlatch check --history 2 --format json"), 0, `{"rule":"no-todo","commits":1,"findings":2,`)
}

// The examples in the manual, and the project's own rules, must be valid and pass their examples.
func TestPolicy_documentedExamples(t *testing.T) {
	b := checkBed(t)
	own, err := os.ReadFile(testbed.Source() + "/.gitlatch.toml")
	examples := []string{string(own)}
	for _, page := range []string{"README.md", "docs/policy.md", "docs/rules.md", "docs/lost-work.md"} {
		content, problem := os.ReadFile(testbed.Source() + "/" + page)
		if err != nil || problem != nil {
			t.Fatal(err, problem)
		}
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(content), -1) {
			examples = append(examples, block[1])
		}
	}
	for _, example := range examples {
		b.Policy(example)
		b.OK("cd /; gitlatch policy")
	}
}

func TestRules_aPersonsExceptionIsPushedUnlessSecret(t *testing.T) {
	b := checkBed(t)
	allowed := func(call string) string {
		return atTerminal(t, "yes", "gitlatch allow "+eventOf(b.Refused(call))) + "\n" + call
	}
	b.Setup("echo TODO > f; git add f")
	b.OK(allowed("git commit -m m") + "; git push")
	b.Setup("echo TODO_ghp_" + strings.Repeat("Zq7", 12) + " > f; git add f")
	b.OK(allowed("git commit -m m"))
	b.OK(allowed("git push"))
}

func TestPolicy_examplesOfEveryKind(t *testing.T) {
	b := checkBed(t)
	for kind, example := range map[string]string{
		"on = 'message'\nunless = '^fix: '": "fix: it",
		"on = 'branch'\npattern = '^main$'": "topic",
		"max_size_kb = 5":                   "a b 5",
		"paths = ['a']\nneeds = ['b']":      "a b",
	} {
		b.Policy("[[rule]]\nid = 'r'\nwhy = 'w'\ninstead = 'i'\nmatch = ['" + example + "']\n" + kind)
		expectStatus(t, b.Run("gitlatch policy"), 1, "policy.toml:5: rule r fails its match example")
	}
}

func TestCheck_rangeInAPartialClone(t *testing.T) {
	b := checkBed(t)
	b.Setup(`echo TODO > sub/f; save bad; git push -q; git -C ../remote.git config uploadpack.allowFilter true
		git clone -q --sparse --filter=blob:none file://$CASE/remote.git ../part`)
	expectStatus(t, b.Run("cd ../part; gitlatch check HEAD~1..HEAD"), 1, "sub/f:1: TODO")
}
