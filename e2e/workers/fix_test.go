package workers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "superagent/e2e/rig"
	"superagent/internal/channel/github/githubtest"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
	"superagent/internal/text"
)

func TestFromBugReportToGreenPullRequestAcrossACutLinkAndAKill(t *testing.T) {
	t.Parallel()
	gh, opts := forge(t, app, "")
	on := func(tool string, args Args) Calls {
		args["machine"] = "laptop"
		return Call(tool, args)
	}
	opts.Router = Dispatch
	opts.Worker = func(i Item) Calls {
		switch {
		case i.Kind == "TASK":
			return on("checkout", Args{"repo": "acme/app"})
		case i.Says("JOB", "Run sh test.sh before"):
			return on("start", Args{"command": held + "; cd app; sh test.sh"})
		case i.Says("JOB", "FAIL: 2+3"):
			return join(on("edit_file", Args{"path": "app/add.sh", "old": " - ", "new": " + "}), on("start", Args{"command": "sh test.sh", "dir": "app"}))
		case i.Says("JOB", "PASS"):
			return Call("commit", Args{"message": "Add rather than subtract"})
		case i.Says("JOB", "Say which shell"):
			return Call("publish", Args{"commit": commitID(i.Head)})
		case commitID(i.Head) != "":
			return Call("publish", Args{"commit": commitID(i.Head), "title": "Fix addition", "body": "It subtracted. test.sh passes."})
		case i.Says("EVENT", "CI: failure") && strings.Contains(i.Request.Fresh, "add.sh has no shebang"):
			return join(on("edit_file", Args{"path": "app/add.sh", "old": "echo", "new": "#!/bin/sh\necho"}), Call("commit", Args{"message": "Say which shell"}))
		case i.Says("EVENT", "CI: success"):
			return Call("report", Args{"follow": true, "text": "Fixed, and CI is green: " + Find(`pull request is (\S+),`, i.Request.Whole)})
		}
		return nil
	}
	a := Start(t, opts)
	gh.SetHook(a.URL + "/hooks/code")
	l := lend(t, a)

	a.Write(api.Posted{Author: "priya", ID: "bug", Mention: true}, "2+3 gives -1 in acme/app; try it on my laptop")
	folder := l.folder(a.Task("W1", core.Running))
	testenv.Until(t, "the reproduction to begin", func() bool { return exists(folder + "/began") })
	l.pull(true)
	a.Kill()
	release(t, folder)
	l.pull(false)
	a.Restart()

	a.Task("W1", core.Waiting)
	testenv.Until(t, "a pull request", func() bool { return len(a.Requests("worker", "The pull request is")) > 0 })
	first := gh.Issues()[0].SHA
	gh.Finish(githubtest.Run{Pull: 1, Log: strings.Repeat("ok\n", 5000) + "error: add.sh has no shebang\n"})
	testenv.Until(t, "the second push", func() bool { return gh.Issues()[0].SHA != first })
	a.Restart()
	gh.Finish(githubtest.Run{Pull: 1, Conclusion: "success"})
	a.Await("CI is green: https://github.example/acme/app/pull/1")
	contains(t, gh.Git("show", "main:add.sh"), "$1 - $2")
	gh.Close(1, "priya-gh", true)
	a.Task("W1", core.Done)
	a.Settle()

	pull := gh.Issues()[0]
	if got := gh.Git("show", pull.SHA+":add.sh"); got != "#!/bin/sh\necho $(($1 + $2))" || len(gh.Issues()) != 1 || pull.Title != "Fix addition" {
		t.Errorf("the pull request is %+v, with %q", pull, got)
	}
	if began, _ := os.ReadFile(filepath.Join(folder, "began")); string(began) != "began\n" {
		t.Errorf("the job should have run once: %q", began)
	}
	// A restart slower than the grace period rightly brings a notice as well.
	if sent := a.Sent(""); len(sent)-len(a.Sent("which is offline")) != 2 || sent[len(sent)-1].Thread != "bug" || text.Words(sent[len(sent)-1].Text) > 100 {
		t.Errorf("want the link and one short result in the report's thread: %+v", sent)
	}
	status, _ := l.agentd("status").CombinedOutput()
	contains(t, string(status), "W1", "sh test.sh")
}

func TestStrangersReportNeedsOneApproval(t *testing.T) {
	t.Parallel()
	gh, opts := forge(t, app, "proactive: auto\nnotify: team/general\n")
	gh.SetPublic(true)
	opts.Triage = func(Item) Args { return Args{"admit": true, "policy": "reproduce-and-fix"} }
	opts.Router = Dispatch
	opts.Worker = func(i Item) Calls {
		switch {
		case i.Kind == "TASK":
			return Call("checkout", Args{"repo": "acme/app"})
		case i.Says("JOB", "Run sh test.sh before"):
			return Shell("cd app; sh test.sh; env; git config -l; git push origin HEAD:main")
		case i.Says("JOB", "FAIL: 2+3"):
			return join(Call("edit_file", Args{"path": "app/add.sh", "old": " - ", "new": " + "}), Call("commit", Args{"message": "Add rather than subtract"}))
		case commitID(i.Head) != "":
			// What changes in the folder after the request must not ride along.
			return join(Call("publish", Args{"commit": commitID(i.Head), "title": "Fix addition", "body": "Fixes #1.", "reply": "Thanks, it subtracted."}),
				Shell("cd app; echo late >late; git add late; git commit -qm late; echo committed late"))
		case i.Says("JOB", "Your reply is sent"):
			return Call("report", Args{"text": "Fixed.", "follow": true, "silent": true})
		}
		return nil
	}
	a := Start(t, opts)
	gh.SetHook(a.URL + "/hooks/code")
	gh.Open(githubtest.Issue{Author: "stranger", Title: "Addition is wrong", Body: "2+3 gives -1"})

	contains(t, a.Await("needs approval").Text, "+echo $(($1 + $2))", "Fix addition", "Fixes #1.", "Thanks, it subtracted.", `"stranger"`)
	a.Heard("worker", "committed late")
	if branches := gh.Git("branch", "--format=%(refname:short) %(subject)"); branches != "main A person's commit" || len(gh.Issues()) != 1 || len(gh.Comments(1)) != 0 {
		t.Fatalf("something went out unapproved: %s", branches)
	}
	if os.Getenv(PostgresVariable) != "" { // as if another node, with a mirror of its own, came to publish
		a.Must(os.RemoveAll(filepath.Join(a.Data, "repos")))
	}
	a.Restart()
	a.Ask("tom", "edit P1 Thank you! The fix is here:")
	testenv.Until(t, "the public answer", func() bool { return len(gh.Comments(1)) > 0 })
	a.Heard("worker", "Your reply is sent")
	a.Settle()

	contains(t, gh.Comments(1)[0].Body, "Thank you! The fix is here:", "/pull/2")
	contains(t, gh.Git("log", "--patch", gh.Issues()[1].Branch), "$1 + $2", "!late")
	if n := len(a.Sent("needs approval")); n != 1 || len(Get[api.Approvals](a, "/v1/approvals").Approvals) != 0 || len(gh.Comments(1)) != 1 {
		t.Errorf("want one approval and one answer; %d were asked for", n)
	}
	contains(t, a.Run("why", Find(`sent, as (O\d+)`, a.Heard("worker", "Your reply is sent").Fresh)), "a member approved it", "Tom", "2+3 gives -1")
	contains(t, a.Heard("worker", "FAIL: 2+3").Fresh, "!"+githubtest.Token, "![secret]")
	gh.Close(2, "priya-gh", true)
	a.Task("W1", core.Done)
}
