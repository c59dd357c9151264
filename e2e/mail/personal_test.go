package mail

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/jhillyerd/enmime/v2"

	"superagent/e2e/rig"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

// obeying is a Router that takes a request's text for a call, and replies with whatever it then has to read.
var obeying = rig.Script{Router: func(i rig.Item) rig.Calls {
	tool, args, _ := strings.Cut(strings.TrimSpace(i.Text), " ")
	if i.Kind == "EVENT" && json.Valid([]byte(args)) {
		return rig.Calls{{Name: tool, Args: args}}
	}
	return nil
}}

func (w *world) order(format string, args ...any) { w.dm(w.fill(fmt.Sprintf(format, args...))) }

func (w *world) approveNext() {
	w.t.Helper()
	w.Approve(w.Approval().ID)
}

func TestTheLastNinetyDaysComeInAndWakeNobody(t *testing.T) {
	w := newWorld(t)
	const day, mails = 24 * time.Hour, 60
	w.file("{priya}", "INBOX", letter("", "{ann}", "{priya}", "ancient", "Old", "history ancient"), time.Now().Add(-100*day))
	for n := range mails {
		w.file("{priya}", "INBOX", letter("", "{ann}", "{priya}", fmt.Sprint("h", n), "Old", fmt.Sprint("history ", n)), time.Now().Add(-80*day))
	}
	w.file("{priya}", "Sent", letter("References: <h0@example.test>\n", "{priya}", "Robert Berg <{bob}>", "mine", "Re: Old", "history mine"), time.Now().Add(-day))
	w.start(watched, obeying)
	w.Kill() // most likely in the middle of it
	w.Restart()
	testenv.Until(t, "the history", func() bool { return len(w.triggers("history ")) == mails+1 && w.Status().Channels[1].Progress == "" })
	if n := len(w.Model.Requests()); n > 0 || len(w.triggers("ancient")) > 0 {
		t.Errorf("it cost %d model calls, or went too far back", n)
	}
	w.order(`mail {"to": ["Robert"], "text": "Hello again."}`)
	w.holds("the request", w.Approval().Action, "{bob}")
	w.order(`list_mail {"unanswered": true, "from": "ANN", "before": "2999-01-01"}`)
	w.holds("the list", w.Heard("router", "[more: give before").Fresh, "history 59")
}

func TestMailIsWrittenAsPeopleWriteIt(t *testing.T) {
	w := newWorld(t)
	w.start(strings.Replace(watched, "owner: Priya,", `owner: Priya, signature: "Priya Shah\nOak & Co",`, 1), obeying)
	header, body := multipart("Is <b>90</b> *right*?", "Content-Type: text/plain\nContent-Disposition: attachment; filename=offer.txt", "ninety")
	w.deliver("{priya}", letter(header+"Cc: {bob}\n", "Ann Roth <{ann}>", "{priya}", "offer", "Offer", body))
	offer := w.stored("*right*").ID

	w.order(`mail {"reply": %q, "text": "Yes."}`, offer)
	w.approveNext()
	reply := w.await("{ann}", "INBOX")
	w.holds("the reply", reply.GetHeader("From")+reply.GetHeader("In-Reply-To")+strings.ReplaceAll(reply.Text, "\r", ""),
		`"Priya" <{priya}><offer@example.test>Yes.`+"\n\n-- \nPriya Shah\nOak & Co\n\nOn ", "Ann Roth wrote:\n> Is <b>90</b> *right*?")
	w.holds("its HTML", reply.HTML, "Is &lt;b&gt;90&lt;/b&gt; *right*?</blockquote>")

	w.order(`mail {"reply": %q, "all": true, "cc": ["{agent}"], "text": "To all."}`, offer)
	w.approveNext()
	w.await("{agent}", "INBOX")
	w.holds("the first mail that Bob got", w.await("{bob}", "INBOX").Text, "To all.")
	if n := len(w.folder("{bob}", "INBOX")); n != 1 {
		t.Errorf("Bob got %d mails", n)
	}

	w.order(`mail {"forward": %q, "to": ["{mallory}"], "text": "For you."}`, offer)
	w.approveNext()
	forward := w.await("{mallory}", "INBOX")
	w.holds("the forward", forward.GetHeader("Subject")+forward.Text+string(forward.Attachments[0].Content), "Fwd: Offer", "From: Ann Roth", "*right*", "ninety")

	w.order(`mail {"to": ["Ann", "{bob}"], "subject": "Later", "text": "A draft.", "draft": true}`)
	w.holds("the draft", w.await("{priya}", "Entwuerfe").GetHeader("To"), "{ann}", "{bob}")
}

func TestMailIsMarkedAndFiledAndNeverDeleted(t *testing.T) {
	w := newWorld(t)
	w.start(watched, obeying)
	w.deliver("{priya}", letter("", "{ann}", "{priya}", "bill", "Bill", "Pay 90."))
	w.deliver("{priya}", letter("", "{ann}", "{priya}", "doomed", "Other", "She has marked this as deleted."))
	bill := w.stored("Pay 90").ID
	w.stored("marked this")
	c := w.client("{priya}")
	defer c.Close()
	_, err := c.Select("INBOX", nil).Wait()
	w.must(err)
	other := slices.IndexFunc(w.folder("{priya}", "INBOX"), func(m held) bool { return m.GetHeader("Subject") == "Other" })
	w.must(c.Store(imap.SeqSetNum(uint32(other+1)), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Flags: []imap.Flag{imap.FlagDeleted}}, nil).Close())

	w.order(`file_mail {"mails": [%q], "folder": "Trash"}`, bill)
	w.Heard("router", "I never delete mail")
	w.order(`file_mail {"mails": [%q], "mark": "read", "folder": "Rechnungen für 2027"}`, bill)
	w.Heard("router", "Done for 1 of 1")
	w.order(`file_mail {"mails": [%q], "mark": "flagged"}`, bill)
	testenv.Until(t, "the flag", func() bool {
		flags := w.await("{priya}", "Rechnungen für 2027").flags
		return slices.Contains(flags, imap.FlagFlagged) && slices.Contains(flags, imap.FlagSeen)
	})
	if left := w.folder("{priya}", "INBOX"); len(left) != 1 || left[0].GetHeader("Subject") != "Other" {
		t.Errorf("the inbox has %d mails", len(left))
	}
}

func TestASeriesIsWrittenAndItsAttendeesAreTold(t *testing.T) {
	w := newWorld(t)
	w.start(watched+diary, obeying)
	w.order(`create_event {"title": "Standup", "start": "{year}-03-20T09:00", "repeat": "FREQ=WEEKLY;COUNT=4"}`)
	entry := rig.Find(`\[(C\d+)\]`, w.Heard("router", "one of a series").Fresh)
	times := func() (all []string) {
		for _, o := range rig.Get[api.Calendar](w.Agent, w.fill("/v1/calendar?from={year}-03-01&to={year}-05-01")).Events {
			all = append(all, o.Title+o.Start[10:])
		}
		return slices.Compact(all)
	}
	if got := fmt.Sprint(times()); got != "[StandupT09:00:00+01:00 StandupT09:00:00+02:00]" {
		t.Errorf("the series is %s", got)
	}
	w.holds("what the server has", w.dav("GET", "", ""), "DTSTART;TZID=Europe/Berlin:{year}0320T090000", "RRULE:FREQ=WEEKLY;COUNT=4")

	invitation := func(n int) (m held) {
		testenv.Until(t, "an invitation", func() bool { return len(w.folder("{ann}", "INBOX")) == n })
		return w.await("{ann}", "INBOX")
	}
	calendarPart := func(m held) string {
		part := m.Root.DepthMatchFirst(func(p *enmime.Part) bool { return p.ContentType == "text/calendar" })
		return strings.ReplaceAll(string(part.Content), "\r\n ", "")
	}
	w.order(`change_event {"entry": %q, "on": "all", "invite": ["{ann}"]}`, entry)
	w.approveNext()
	w.holds("the invitation", calendarPart(invitation(1)), "METHOD:REQUEST", "RRULE:", "ORGANIZER:mailto:{priya}", "mailto:{ann}")
	w.holds("what the server has", w.dav("GET", "", ""), "mailto:{ann}")

	w.order(`change_event {"entry": %q, "on": "{year}-03-27", "cancel": true}`, entry)
	w.approveNext()
	w.holds("the cancellation", calendarPart(invitation(2)), "METHOD:CANCEL", "RECURRENCE-ID:{year}0327T0")
	w.order(`change_event {"entry": %q, "on": "all", "cancel": true}`, entry)
	w.approveNext()
	if w.holds("the last", invitation(3).GetHeader("Subject"), "Cancelled: Standup"); len(times()) > 0 {
		t.Errorf("what is left: %s", times())
	}
}

func TestTheRoutersRequestWithAMailboxAndACalendar(t *testing.T) {
	w := newWorld(t)
	w.start(watched+diary, answering)
	w.dm("hello")
	size := len(w.Heard("router", "hello").Raw)
	if t.Logf("the Router's request for a greeting has %d bytes", size); size > 11_000 {
		t.Error("that is more than 11,000")
	}
}
