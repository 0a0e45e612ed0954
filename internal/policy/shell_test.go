package policy

import (
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func TestAnAllowCoversEverySimpleCommand(t *testing.T) {
	p := newPolicy(t)
	p.Safe, p.Allow = nil, rules(t, "shell:git status*", "shell:echo *", "shell:make test", "shell:touch 'a b' '*'")
	expect(t, p, event.Shell, Allow,
		"git status", "git  status -s", `'git' "sta"t\us`, "git \\\nstatus", "echo", "make test # fast",
		"git status && (echo a; { make test; }) | echo b &", "echo 'a; rm x' '$(rm x)' \\>", `echo $HOME "${X}" *.go {a,b}`,
		"make test 2>&1 >/dev/null", "make test &>/dev/null <&-", `touch a\ b "*"`)
	expect(t, p, event.Shell, Ask,
		"git status; rm x", "git status\nrm x", "git status && rm x", "git status | sh", "git status & rm x", "git 'status",
		"echo a > f", "echo a >> f", "echo a >& f", "echo a &> f", "echo a >| f", "echo a <> f", "echo a < f", "> f",
		"{ echo a; } > f", "echo a > /dev/null$X", "echo a >&$X", "echo a {PATH}>/dev/null", "echo <<EOF\na\nEOF",
		"echo $(rm x)", "echo `rm x`", `echo "$(echo a)"`, "echo <(rm x)", "echo $((x))", "echo $[x]", "echo ${X:=a}",
		"echo ${X@P}", "echo ${!X}", "echo ${X[y]}", "X=1 make test", "PATH=.; make test", "export X=1; make test",
		"for PATH in .; do make test; done", "echo() { make test; }", "[[ -v a ]]", "coproc make test",
		"./git status", "env git status", "$GIT status", "git $X", "git -c a=b status", "make test install", "make 'test '",
		"make tes?", "make {test,x}", "touch a b '*'", "touch 'a b' *", "touch 'a b' x", "# nothing",
		"echo a \r# ; rm x", "echo a # b \\\nrm x", "echo a\x00")
}

func TestADenyHitsAnySimpleCommand(t *testing.T) {
	p := newPolicy(t)
	p.Permission, p.Deny = driver.Auto, rules(t, "shell:rm", "shell:git push*", "shell:npm install --global")
	expect(t, p, event.Shell, Deny,
		"rm", "rm -rf x", "ls; rm x", "ls | rm x", "echo $(rm x)", "cat <(rm x)", "X=`rm x` ls", "if a; then rm x; fi",
		"f() { rm x; }", "cat <<EOF\n$(rm x)\nEOF", "echo ${X:-$(rm x)}", "echo a # b \\\nrm x", "X=1 rm x", "time rm x", "! rm x",
		"/bin/rm x", `\rm x`, `r''m x`, `"r"m x`, `$'\x72m' x`, "RM.exe x", "$HOME/bin/rm x", "/bin/r? x", "/bin/r[m] x", "{rm,x}",
		"env rm x", "env -i -u A B=1 rm x", "env -S 'rm x'", "env -S'rm x'", "env --split-string='rm x'", "/usr/bin/env -- rm x",
		"sudo -u me nice -n 5 rm x", "timeout -s KILL 5 rm x", "command rm x", "exec rm x", "nohup rm x", "busybox rm x",
		"flock f rm x", "flock f -c 'rm x'", "ls | xargs -n 1 rm", "echo push | xargs git", `find . -exec rm {} \;`,
		"sh -c 'rm x'", `bash -lc "ls; sh -c 'rm x'"`, "bash -o pipefail -c -- 'rm x'", "su me -c 'rm x'", "eval rm x",
		"eval 'ls; rm x'", "trap 'rm x' EXIT", "watch -n 1 rm x", "alias a='rm x'",
		"$X", `"$X" x`, `sh -c "$X"`, "echo rm x | sh", "sh -s a <<< 'rm x'", "source <(echo rm x)", "bash /dev/stdin", "rm 'x", "ls )",
		"echo '\n' | rm\\", "cat <<EOF\nE\\\nOF\nrm x\nEOF",
		"git push", "git -C dir -c a=b push origin", "git --no-pager push", "git $X", "git $EMPTY push", "git pu{s,}h",
		"npm install x --global", strings.Repeat("sudo -a ", 200)+"ls")
	expect(t, p, event.Shell, Allow,
		"ls", "rmdir x", "echo rm x", "git rm x", "git commit -m push", "git stash push", "git add $X *.go", "npm install x",
		"sudo ls rm", "timeout 5 go test $PKG", "env A=$B make", "ls | xargs grep rm", "command -v rm", "sh -c 'echo rm'",
		"bash build.sh", `"$HOME"/bin/tool`, "find . -name rm", "[ -f x ] && ls", "cat <<EOF\nrm x\nEOF",
		"cat <<'EOF'\na \\\nb\nEOF")

	p.Deny = rules(t, "shell:* --force*", "shell:cat .env", "shell:export")
	expect(t, p, event.Shell, Deny, "git push --force-with-lease", "cat -n .env", "cat .e*", "export A=1")
	expect(t, p, event.Shell, Allow, "git push", "cat src/*.go")
}

func TestASandboxedCommandObeysDenyRules(t *testing.T) {
	p := newPolicy(t, ".env")
	p.Permission, p.Deny = driver.ReadOnly, rules(t, "shell:curl", "read:.env")
	for command, want := range map[string]Outcome{"cat src/a.go": Allow, "curl a.test": Deny, "cat .env": Deny} {
		a := action(event.Shell, command)
		a.Sandboxed = true
		check(t, p, a, want)
	}
}

func TestPathRulesStopCommandsThatNameTheFile(t *testing.T) {
	p := newPolicy(t, ".env", "alias -> .env", "../home/.ssh/key")
	p.Permission, p.Deny = driver.Auto, rules(t, "read:.env", "read:~/.ssh", "edit:go.mod")
	expect(t, p, event.Shell, Deny, "cat .env", "wc < alias", "sh -c 'cat src/../.env'", "cat ~/.ssh/key", "echo a >> go.mod")
	expect(t, p, event.Shell, Allow, "cat go.mod", "ls .", "echo a > go.sum")
}

func TestSafeCommandsOnlyLook(t *testing.T) {
	p := newPolicy(t, "link -> ../out", "-l -> ../out", "bare/HEAD", ".env")
	expect(t, p, event.Shell, Allow,
		"pwd", "ls", "ls -aR src .", "ls --color=never src; pwd", "git status -sb", "git diff --stat HEAD~1 -- src",
		"git log --oneline -5 main..HEAD", "git log -n 3 --format='%h %s' 2>&1", "git show HEAD:src/a.go")
	expect(t, p, event.Shell, Ask,
		"ls /", "ls ..", "ls ~", "ls ~root", "ls link", "ls link/..", "ls -- -l", "ls -RL", "ls --dereference -R", "ls $X", "ls *",
		"ls {src,..}", "ls > f", "./ls", "lsof", "cat src/a.go",
		"git diff --output=f", "git diff --output f", "git diff --outp=f", "git log -p --output=f", "git diff --ext-diff",
		"git show --textconv", "git log --show-signature", "git log --format=%G?", "git log '--pretty=%GS'", "git diff --help",
		"git diff --no-index a b", "git diff ../out/secret src/a.go", "git diff -O../out/secret", "git difftool",
		"git -c core.pager=x log", "git -C .. status", "GIT_EXTERNAL_DIFF=x git diff")

	for dir, want := range map[string]Outcome{"src": Allow, "..": Ask, "link": Ask, "bare": Ask} {
		a := action(event.Shell, "git status")
		a.Dir = dir
		check(t, p, a, want)
	}

	part := p
	part.Dir += "/src"
	expect(t, part, event.Shell, Ask, "git diff", "git show HEAD:.env")

	p.Allow = rules(t, "shell:cd *", "shell:make")
	expect(t, p, event.Shell, Allow, "make && git status")
	expect(t, p, event.Shell, Ask, "cd / && ls")

	p.Safe = append(p.Safe, rules(t, "shell:grep *")...)
	expect(t, p, event.Shell, Allow, "grep -rn word src")
	expect(t, p, event.Shell, Ask, "grep word link/secret", "grep -f../out/secret .", "grep --file=../out/secret .")

	p.Deny = rules(t, "read:.env")
	expect(t, p, event.Shell, Allow, "ls", "git status")
	expect(t, p, event.Shell, Ask, "git diff", "git log -p", "git show HEAD:.env", "git status -v", "ls -lR", "grep -r word .")
}
