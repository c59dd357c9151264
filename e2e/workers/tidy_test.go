package workers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/testenv"
)

// filesOf gives the content of each of a task's attachments, by name.
func filesOf(a *Agent, task string) map[string]string {
	files := map[string]string{}
	for _, file := range Get[api.Object](a, "/v1/objects/"+task).Attachments {
		files[file.Name] = a.Text("/v1/objects/" + file.ID.String() + "/content")
	}
	return files
}

func (h *hand) folder() string { return filepath.Join(h.Data, "work", "tasks", h.Tasks()[0].Folder) }

func (h *hand) finish(report string) {
	h.mu.Lock()
	h.next = Done(report)
	h.mu.Unlock()
	h.Write(api.Posted{Author: "priya", ReplyTo: "root"}, "next step")
	h.Task("W1", core.Done)
}

func (h *hand) resume() (read string) {
	return h.after(func() { h.Run("tell", "W1", "once more") }, "once more")
}

func TestReportedFilesOutliveTheirFolderAndAResumedWorkerIsTold(t *testing.T) {
	t.Parallel()
	_, opts := forge(t, app, "workers: {keep: 100ms, wait: 30s}\n")
	h := manual(t, opts).begin()
	h.do(checkout, "is in app/")
	h.do(Shell(`echo 1 >"the result.csv"; echo 2 >~/home.txt; echo 3 >$TMPDIR/tmp.txt; echo 4 >scratch.txt
		echo '*.html' >>app/.git/info/exclude; echo 5 >app/cover.html`), "exit 0")
	h.do(Call("report", Args{"text": "So far there is ~/home.txt."}), "Passed on")
	folder := h.folder()
	h.finish("See the result.csv, /tmp/tmp.txt and app/cover.html. I left add.sh alone.")
	testenv.Until(t, "the folder to go", func() bool { return !exists(folder) })
	files := filesOf(h.Agent, "W1")
	if got := files["the result.csv"] + files["home.txt"] + files["tmp.txt"] + files["cover.html"]; got != "1\n2\n3\n5\n" || len(files) != 4 {
		t.Errorf("the task has %q", files)
	}
	testenv.Until(t, "the removal to be on record", func() bool { return strings.Contains(h.Log(), "a task's folder is removed") })
	contains(t, h.resume(), "your folder on host is gone", "[A1 A2 A3 A4]")
}

func TestAFailedTaskKeepsTheFilesThatItNeverCameToReport(t *testing.T) {
	t.Parallel()
	_, opts := forge(t, app, "workers: {keep: 100ms, wait: 30s}\n")
	h := manual(t, opts).begin()
	h.do(checkout, "is in app/")
	h.do(Shell(`echo 1 >draft.md; echo 2 >~/.history; echo '*.o' >>app/.git/info/exclude; echo 3 >app/main.o`), "exit 0")
	folder := h.folder()
	h.Edit(func(tx *store.Tx) { task.Fail(tx, 1, "The Worker stopped without a result.") })
	h.Restart()
	testenv.Until(t, "the folder to go", func() bool { return !exists(folder) })
	if files := filesOf(h.Agent, "W1"); files["draft.md"] != "1\n" || len(files) != 1 {
		t.Errorf("the task has %q", files)
	}
}

func TestAReportedFileThatIsTooLargeKeepsItsFolder(t *testing.T) {
	t.Parallel()
	h := manual(t, Options{Config: "workers: {keep: 100ms, wait: 30s}\n" + Team}).begin()
	h.do(Shell("head -c 27000000 /dev/zero >model.bin"), "exit 0")
	h.finish("The weights are in model.bin")
	contains(t, h.Await("The folder of W1").Text, "too large", "model.bin")
	if !exists(filepath.Join(h.folder(), "model.bin")) {
		t.Error("the file is gone")
	}
}

func TestAnOnDemandMachineGivesUpItsResultsBeforeItStops(t *testing.T) {
	t.Parallel()
	h, _ := withPools(t)
	h.do(Call("start", Args{"machine": "box", "command": "echo 7 >result.csv; git init -q draft; touch draft/x; echo made"}), "  made")
	h.finish("It is in result.csv")
	contains(t, h.Await("The folder of W1").Text, "not pushed", "./draft")
	if files := filesOf(h.Agent, "W1"); files["result.csv"] != "7\n" {
		t.Errorf("the task has %q", files)
	}
	contains(t, h.resume(), "your folder on box-", "is gone")
}

func TestForgettingATaskTakesItsFolderAndItsCommitsInTheMirror(t *testing.T) {
	t.Parallel()
	_, opts := forge(t, app, "workers: {keep: 0s, quiet: 600ms}\n")
	h := manual(t, opts).begin()
	h.do(checkout, "is in app/")
	commit := commitID(h.do(join(Shell("echo secret >app/s; echo secret >~/s"), Call("commit", Args{"message": "Add"})), "ready to publish"))
	h.do(Shell("while :; do mkdir -p $PWD; echo secret >$PWD/again; sleep 0.01; done"), "Still running")
	folder := h.folder()
	inMirror := func() bool {
		mirrors, _ := filepath.Glob(filepath.Join(h.Data, "repos", "*", "acme", "app.git"))
		return exec.Command("git", "--git-dir", mirrors[0], "cat-file", "-e", commit).Run() == nil
	}
	if !inMirror() {
		t.Fatal("the commit never reached the mirror")
	}
	contains(t, h.Run("forget", "W1"), "tasks' folders, with any work in them that was not pushed: 1", "Beyond its reach")
	h.Run("forget", "W1", "--yes")
	private := filepath.Join(h.Data, "work", "private", filepath.Base(folder))
	testenv.Until(t, "the folders and the commit to go", func() bool { return !exists(folder) && !exists(private) && !inMirror() })
}

func TestMirrorsAndCachesGoOnceNothingUsesThem(t *testing.T) {
	t.Parallel()
	_, opts := forge(t, app, "workers: {keep: 100ms}\n")
	h := manual(t, opts).begin()
	h.do(checkout, "is in app/")
	h.do(join(Shell("echo new >app/new"), Call("commit", Args{"message": "Add"})), "ready to publish")
	mirrors, _ := filepath.Glob(filepath.Join(h.Data, "repos", "*", "acme", "app.git"))
	caches, _ := filepath.Glob(filepath.Join(h.Data, "work", "tasks", "cache-*"))
	longAgo := time.Now().AddDate(0, 0, -31)
	backThen := func(change func(*store.Tx)) {
		h.Must(os.Chtimes(filepath.Join(mirrors[0], "FETCH_HEAD"), longAgo, longAgo))
		h.Edit(func(tx *store.Tx) { tx.Now = longAgo; change(tx) })
	}
	backThen(func(tx *store.Tx) { tx.UseCache(tx.IdleCaches(time.Now().Add(time.Hour))[0]) })
	testenv.Until(t, "the cache to go", func() bool { return !exists(caches[0]) })
	contains(t, h.do(Shell("git -C app log -1 --format=%s"), "exit 0"), "Add")
	if !exists(mirrors[0]) {
		t.Fatal("the mirror went while an open task had a commit in it")
	}
	h.do(Shell("rm -rf app"), "exit 0")
	backThen(func(tx *store.Tx) { task.End(tx, 1, core.Done, "") })
	testenv.Until(t, "the mirror to go", func() bool { return !exists(mirrors[0]) })
}
