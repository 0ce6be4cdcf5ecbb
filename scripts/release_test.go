package scripts_test

import (
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gitlatch/config"
	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/sys/layout"
)

func TestRelease(t *testing.T) {
	b := builder(t)
	// A bed's scripts have a time limit, which a cold build of four platforms in one go could pass.
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"} {
		b.Setup(withGo + `GOOS=$(dirname ` + platform + `) GOARCH=$(basename ` + platform + `) ../source/scripts/build "$(mktemp -d)"`)
	}
	got := b.Setup(withGo + `../source/scripts/release v1.2.3 ../dist >/dev/null; cd ../dist; sha256sum -c SHA256SUMS | cut -d: -f1`).Stdout
	if want := strings.Fields(`devcontainer-feature-gitlatch.tgz gitlatch-1.2.3-1.aarch64.rpm gitlatch-1.2.3-1.x86_64.rpm
		gitlatch-1.2.3-darwin-amd64.tar.gz gitlatch-1.2.3-darwin-arm64.tar.gz gitlatch-1.2.3-linux-amd64.tar.gz
		gitlatch-1.2.3-linux-arm64.tar.gz gitlatch_1.2.3_aarch64.apk gitlatch_1.2.3_amd64.deb gitlatch_1.2.3_arm64.deb
		gitlatch_1.2.3_x86_64.apk`); !slices.Equal(strings.Fields(got), want) {
		t.Fatalf("released:\n%swant %q", got, want)
	}
	b.Setup(`cd ..; for archive in dist/*.tar.gz; do tar -xzf "$archive"; done`)

	t.Run("each archive holds static programs for its platform", func(t *testing.T) {
		for _, platform := range []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"} {
			system, arch, _ := strings.Cut(platform, "-")
			install := layout.At(b.Root + "/gitlatch-1.2.3-" + platform + "/files")
			for _, program := range []string{install.CLI, install.Shim} {
				info, err := buildinfo.ReadFile(program)
				if err != nil {
					t.Fatal(err)
				}
				testbed.Contains(t, info.String(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0")
				if file, err := elf.Open(program); err == nil {
					if file.Section(".interp") != nil {
						t.Errorf("%s needs a dynamic loader", program)
					}
					file.Close()
				}
			}
		}
	})

	t.Run("another folder, umask and clock give the same bytes", func(t *testing.T) {
		result := b.Bare(withGo + `set -e; umask 077; git clone -q ../source ../elsewhere
			TZ=Asia/Tokyo GITLATCH_PLATFORMS='linux/amd64 linux/arm64' ../elsewhere/scripts/release 1.2.3 ../again
			grep -v darwin ../dist/SHA256SUMS | diff - ../again/SHA256SUMS`)
		if result.Code != 0 {
			t.Error(result)
		}
	})

	t.Run("the Feature has the version and both processors", func(t *testing.T) {
		testbed.Contains(t, b.Bare(`tar -tzf ../dist/*.tgz; tar -xOzf ../dist/*.tgz ./devcontainer-feature.json`).Stdout,
			"./install.sh", "./linux-amd64.tar.gz", "./linux-arm64.tar.gz", `"version": "1.2.3"`)
	})

	// The archive installs without Go and without the source.
	result := b.Setup(`rm -rf ../source ../elsewhere; mkdir ../nogo; printf '#!/bin/sh\nexit 1\n' >../nogo/go; chmod +x ../nogo/go
		PATH=$CASE/nogo:$PATH ../gitlatch-1.2.3-` + runtime.GOOS + "-" + runtime.GOARCH + `/install.sh --prefix ../p
		rm -r ../gitlatch-1.2.3-*; ../p/bin/gitlatch --version`)
	testbed.Contains(t, result.Stdout, "gitlatch version 1.2.3")
	doesItsJob(t, b, "p")
}

func TestFeature_namesTheInstallationsFolders(t *testing.T) {
	var feature struct {
		ID           string
		ContainerEnv map[string]string
		Mounts       []struct{ Type, Target string }
		Options      map[string]any
	}
	data, _ := os.ReadFile("feature/gitlatch/devcontainer-feature.json")
	if err := json.Unmarshal(data, &feature); err != nil {
		t.Fatal(err)
	}
	if feature.ID != "gitlatch" || !strings.HasSuffix(feature.ContainerEnv["PATH"], "/lib/gitlatch/bin:${PATH}") ||
		len(feature.Mounts) != 1 || feature.Mounts[0].Type != "volume" || feature.Mounts[0].Target != "/var/log/gitlatch" {
		t.Errorf("the Feature is %+v", feature)
	}
	script, _ := os.ReadFile("feature/gitlatch/install.sh")
	for option := range feature.Options {
		testbed.Contains(t, string(script), "${"+strings.ToUpper(option)+":-")
	}
}

func TestFeature_modesCoverEveryGuard(t *testing.T) {
	observing := map[string]config.Mode{}
	for _, guard := range config.Guards {
		observing[guard.ID] = config.Observe
	}
	observing[config.Discard] = config.Snapshot
	for file, changed := range map[string]map[string]config.Mode{
		"feature/gitlatch/observe.toml": observing,
		"feature/gitlatch/refuse.toml":  {config.SkipFlag: config.Refuse, config.SkipConfig: config.Refuse, config.Unsigned: config.Refuse},
		"../config/policy.toml":         {config.SkipFlag: config.Strip},
	} {
		policy, err := config.LoadInstalled(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, guard := range config.Guards {
			want, isChanged := changed[guard.ID]
			if !isChanged {
				want = guard.Default
			}
			if got := policy.Mode(guard.ID, true); got != want {
				t.Errorf("%s: %s is %s, want %s", file, guard.ID, got, want)
			}
		}
	}
}
