package audit

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func redacted(args ...string) (out []string) {
	for _, word := range RedactArgs(args) {
		out = append(out, word)
	}
	return out
}

// In each call, words are parted by "|", and what stands between « and » must go.
func TestRedactHidesSecretsAndNothingElse(t *testing.T) {
	const noise = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"
	for _, call := range []string{
		"clone|https://«bot:pw»@git.example/a.git",
		"clone|https://«" + noise + "»@git.example/a.git",
		"clone|https://«bot:p@ss»@git.example:8443/a.git",
		"clone|https://«bot:pa/ss»@git.example/a.git",
		"clone|ssh://«bot:pw»@git.example/a.git",
		"fetch|https://git.example/a.git?private_token=«pw»&ref=main",
		"-c|url.https://«bot:pw»@git.example/.insteadOf=https://git.example/|fetch",
		"-c|http.extraHeader=Authorization: «Basic cHc=»|fetch",
		"-c|http.https://git.example/.extraheader=«anything at all»|fetch",
		"-c|sendemail.smtpPass=«two words»|send-email",
		"-c|credential.https://git.example/.password=«two words;more»|fetch",
		"-c|credential.helper=!f() { echo password=«pw»; }; f|fetch",
		"config|--global|github.token|«pw»",
		"config|github.token|«-pw»",
		"config|set|github.token|--|«pw»",
		"config|http.extraheader|X-Custom: «pw»",
		"send-email|--smtp-pass|«pw»|--to|dev",
		"send-email|--smtp-pass=«pw»",
		"rebase|--exec|curl -H 'Authorization: «Bearer pw»' localhost",
		"rebase|--exec|API_KEY=«pw» make test",
		`rebase|--exec|DB_PASSWORD="«p w»" make test`,
		"commit|-m|use «ghp_" + noise + "» for now",
		"commit|«-mghp_" + noise + "»",
		"commit|-m|key «sk-ant-api03-" + noise + "», and «AKIA" + noise[:16] + "»",
		"commit|-m|«old.glpat-" + noise + "» and «MY_ghs_" + noise + "»",
		"commit|-m|«-----BEGIN RSA PRIVATE KEY-----\nabc»",
		"log|«-Sghp_" + noise + "»|«-qGglpat-" + noise + "»|«-amAKIA" + noise[:16] + "»|«-iSsk-" + noise + "»",
		"log|--grep=«ghp_" + noise + "»|x%«3Aghp_" + noise + "»|a\\«nxoxb-" + noise + "»",
		"config|openai.key|«pw»",
		"config|--add|aws.secretKey|«pw»",
		"-c|maps.KEY=«p w»|push|-o|deploy-key=«pw»|--license-key|«pw»",
		"rebase|--exec|STRIPE_KEY=«pw» GH_PAT=«pw» make test",
		"fetch|https://git.example/a.git?key=«pw»&ref=main",
		"config|http.proxy|«bot:pw»@proxy.example:8080",
		"-c|http.proxy=«bot:p@s/s»@proxy:8080|fetch|«bot:pw/»@10.0.0.1:a.git",
		"rebase|--exec|curl -x «bot:pw»@[::1]:3128 localhost",
		"clone|https://«bot:12/ss»@git.example/a.git|https://«j.doe:12/ss»@git.example/a.git",
		"clone|https://«bot:p@s/s»@git.example/a.git|https://«bot:/pw/»@git.example/a.git",
		"clone|https://«bot:pa/ss»@forge/a.git|https://«tok/en»@git.example/a.git",
		"-c|url.https://«bot:pw»@git.example/.insteadOf=git@git.example:|fetch",

		"show|HEAD:a@b.txt|main:logo@2x.png|main:node_modules/@scope/a.js|main:topic@{1}|file:///srv/a@b.c",
		"commit|-m|Pin node:22@sha256:abc and npm:left-pad@1.3.0, says mailto:dev@git.example",
		"add|laughs_and_highs_of_the_quarterly_report.md|surveyJsonParserFactoryImplementationForTests.java",
		"rebase|--exec|GIT_CONFIG_KEY_0=core.hooksPath git commit",
		"clone|ssh://git@git.example/a.git|git@git.example:a.git|https://git.example:8443/@team/a.git",
		"commit|-m|token: refresh early|--author=Dev <dev@git.example>",
		"commit|-m|Rotate the password and the secret",
		"switch|-c|sk-1234-fix-the-login-page-layout|ASIA-pacific-rollout-plan|task-runner-for-the-nightly-jobs",
		"config|branch.fix-token.remote|origin",
		"config|--get|github.token",
		"-c|core.askPass=/bin/ask|-c|core.hooksPath=/dev/null|commit|--no-verify",
		"show|4b825dc642cb6eb9a060e54bf8d69288fbee4904|npm_config_registry_for_the_nightly_build.md",
	} {
		var want strings.Builder
		for part := range strings.SplitSeq(call, "»") {
			kept, _, hides := strings.Cut(part, "«")
			want.WriteString(kept)
			if hides {
				want.WriteString(Mask)
			}
		}
		args := strings.Split(strings.NewReplacer("«", "", "»", "").Replace(call), "|")
		if got := strings.Join(redacted(args...), "|"); got != want.String() {
			t.Errorf("got  %s\nwant %s", got, want.String())
		}
	}
}

func TestEachKnownTokenIsFound(t *testing.T) {
	prefixes := slices.Clone(weakPrefixes)
	for _, shape := range tokenShapes {
		prefixes = append(prefixes, shape.prefix)
	}
	for _, prefix := range prefixes {
		for _, before := range []string{"", "-S", "-qam", "--grep=", "old_"} {
			if word := before + prefix + strings.Repeat("Z", 30); !HasSecret(word) {
				t.Errorf("%s is kept", word)
			}
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, seed := range []string{"", "https://a:b", "://", "x.extraheader=", "token='", "a'='", "Cookie:", "-----BEGIN", "\xff=", "sk-sk-sk-"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		// No text around a well-known token hides it, or leaves a part of it.
		const secret = "Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7"
		if got := Redact(before + " ghp_" + secret + " " + after); strings.Contains(got, "Zq7") && !strings.Contains(before+after, "Zq7") {
			t.Errorf("leaked: %q", got)
		}
		// Only masks are added: what lies between them is the input's, in its order.
		rest := before
		for part := range strings.SplitSeq(Redact(before), Mask) {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				t.Errorf("%q is not in %q", part, before)
			}
		}
	})
}

func FuzzLine(f *testing.F) {
	f.Add("commit", "a\nb", uint16(1))
	f.Add("\xff\x01\"", "token=x", uint16(9000))
	f.Fuzz(func(t *testing.T, word, text string, repeat uint16) {
		long := strings.Repeat(text, min(int(repeat), 100_000/(len(text)+1)))
		list := slices.Repeat([]string{word}, min(int(repeat), 100_000/(len(word)+1)))
		record := Record{V: Version, ID: NewID(), Time: time.Now(), Source: SourceShim, Verdict: Pass,
			Argv: append([]string{"git", text}, list...), Notes: list, Cwd: long, Branch: long, Session: long, Reason: long}
		line := record.Line()
		var back Record
		if err := json.Unmarshal(line, &back); err != nil || len(line) > MaxRecord || !utf8.Valid(line) || strings.Index(string(line), "\n") != len(line)-1 {
			t.Fatalf("%v in %d bytes: %.200q", err, len(line), line)
		}
		if !back.Truncated && back.Argv[1] != Redact(text) && string(back.Raw["argv.1"]) != Redact(text) {
			t.Errorf("%q came back as %q", text, back.Argv[1])
		}
	})
}

func BenchmarkRedactRepetitiveText(b *testing.B) {
	for _, unit := range []string{"sk-", "a://b:", "token=;", "x", "a:", "a:b@"} {
		b.Run(unit, func(b *testing.B) {
			long := strings.Repeat(unit, 100_000)
			b.SetBytes(int64(len(long)))
			for b.Loop() {
				Redact(long)
			}
		})
	}
}
