package schedule

import (
	"strings"
	"testing"
	"time"

	"superagent/internal/core"
)

func TestNextFollowsTheWallClock(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	for _, c := range []struct{ name, line, after, want string }{
		{"across the change", "0 9 * * 1-5", "2026-10-23T09:00:00+02:00", "2026-10-26T09:00:00+01:00"},
		{"a skipped hour", "30 2 * * *", "2026-03-28T02:30:00+01:00", "2026-03-29T03:30:00+02:00"},
		{"after a skipped hour", "30 2 * * *", "2026-03-29T03:30:00+02:00", "2026-03-30T02:30:00+02:00"},
		{"a doubled hour", "30 2 * * *", "2026-10-24T02:30:00+02:00", "2026-10-25T02:30:00+01:00"},
		{"after a doubled hour", "30 2 * * *", "2026-10-25T02:30:00+01:00", "2026-10-26T02:30:00+01:00"},
	} {
		after, _ := time.Parse(time.RFC3339, c.after)
		if got, err := firstRun(c.line, berlin, after); err != nil || got.Format(time.RFC3339) != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
	for _, line := range []string{"0 0 30 2 *", "every so often", "* * * * * *", "CRON_TZ=Asia/Tokyo 0 9 * * *", "TZ=UTC"} {
		if _, err := firstRun(line, berlin, time.Now()); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}

func TestASkippedHourNeverFiresEarly(t *testing.T) {
	for _, c := range []struct{ zone, line, after, want string }{
		{"America/New_York", "30 2 * * *", "2026-03-07T02:30:00-05:00", "2026-03-08T03:30:00-04:00"},
		{"America/New_York", "30 2 * * *", "2026-03-08T03:30:00-04:00", "2026-03-09T02:30:00-04:00"},
		{"America/Santiago", "0 0 * * 0", "2026-09-05T23:30:00-04:00", "2026-09-06T01:00:00-03:00"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		after, _ := time.Parse(time.RFC3339, c.after)
		if got, err := firstRun(c.line, zone, after); err != nil || got.Format(time.RFC3339) != c.want {
			t.Errorf("%s after %s: got %s, %v; want %s", c.zone, c.after, got, err, c.want)
		}
	}
}

func firstRun(line string, zone *time.Location, after time.Time) (time.Time, error) {
	var s core.Schedule
	err := Timing{Cron: line}.Apply(&s, after.In(zone))
	return s.Next, err
}

// It is Friday 23 October 2026, two days before Berlin's clocks go back.
func friday() time.Time {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	return time.Date(2026, 10, 23, 14, 30, 0, 0, berlin)
}

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	for when, want := range map[Timing]string{
		{At: "in 3 days"}:                            "10-26 14:30",
		{At: "3d"}:                                   "10-26 14:30",
		{At: "72h"}:                                  "10-26 13:30",
		{At: "1d12h"}:                                "10-25 02:30",
		{At: "In a week at 8am"}:                     "10-30 08:00",
		{At: "in 1 hour and 30 minutes"}:             "10-23 16:00",
		{At: "tomorrow 7:15"}:                        "10-24 07:15",
		{At: "9:00"}:                                 "10-24 09:00",
		{At: "2026-11-02"}:                           "11-02 09:00",
		{At: "2026-11-02 17:45"}:                     "11-02 17:45",
		{At: "2026-11-02T17:45:00Z"}:                 "11-02 18:45",
		{At: "the last day of the month"}:            "10-31 09:00",
		{At: "the first Monday at 5pm"}:              "11-02 17:00",
		{Cron: "the last day of the month 17:00"}:    "10-31 17:00, 11-30 17:00, 12-31 17:00",
		{Cron: "0 9 L 2 *"}:                          "02-28 09:00, 02-29 09:00, 02-28 09:00",
		{Cron: "first Monday"}:                       "11-02 09:00, 12-07 09:00, 01-04 09:00",
		{Cron: "0 9 * * MON#2"}:                      "11-09 09:00, 12-14 09:00, 01-11 09:00",
		{Cron: "0 9 * * 5L"}:                         "10-30 09:00, 11-27 09:00, 12-25 09:00",
		{Cron: "30 8 * * 7"}:                         "10-25 08:30, 11-01 08:30, 11-08 08:30",
		{Cron: "0 8 * * 6-7"}:                        "10-24 08:00, 10-25 08:00, 10-31 08:00",
		{Cron: "0 8 * * sat-sun"}:                    "10-24 08:00, 10-25 08:00, 10-31 08:00",
		{Cron: "*/20 9-17/4 * * *"}:                  "10-23 17:00, 10-23 17:20, 10-23 17:40",
		{Cron: "every weekday at 7:30"}:              "10-26 07:30, 10-27 07:30, 10-28 07:30",
		{Cron: "every 90 minutes"}:                   "10-23 16:00, 10-23 17:30, 10-23 19:00",
		{Cron: "every 2 days at 8:00"}:               "10-25 08:00, 10-27 08:00, 10-29 08:00",
		{Cron: "every other week", At: "2026-10-24"}: "10-24 09:00, 11-07 09:00, 11-21 09:00",
		{Cron: "every month", At: "2026-12-31"}:      "12-31 09:00, 01-31 09:00, 02-28 09:00",

		{Cron: "0 7 * * *", At: "2026-11-02", Until: "2026-11-03"}: "11-02 07:00, 11-03 07:00",
	} {
		var s core.Schedule
		err := when.Apply(&s, friday())
		var got []string
		for _, run := range Coming(s, friday().Location()) {
			got = append(got, run.Format("01-02 15:04"))
		}
		if err != nil || strings.Join(got, ", ") != want {
			t.Errorf("%+v: got %q, %v; want %s", when, got, err, want)
		}
	}
}

func TestATimingThatCannotMeanWhatItSaysIsRefused(t *testing.T) {
	for when, want := range map[Timing]string{
		{Cron: "*/90 * * * *"}:                   "even steps",
		{Cron: "*/45 * * * *"}:                   "even steps",
		{Cron: "0-59/90 * * * *"}:                "even steps",
		{Cron: "0 */36 * * *"}:                   "even steps",
		{Cron: "0 */5 * * *"}:                    "even steps",
		{Cron: "0 9 */2 * *"}:                    "even steps",
		{Cron: "0 9 * * 1/2"}:                    "even steps",
		{Cron: "0 9 1 */5 *"}:                    "even steps",
		{Cron: "0 9 1-7 * 1"}:                    "either",
		{Cron: "0 9 * * 8"}:                      "five fields",
		{Cron: "0 9 * * 1#6"}:                    "1 to 5",
		{Cron: "0 9 * * L"}:                      "five fields",
		{Cron: "*/0 * * * *"}:                    "five fields",
		{Cron: "every second Monday"}:            "five fields",
		{Cron: "every 5s"}:                       "once a minute",
		{Cron: "0 9 * * 1", Until: "2026-10-25"}: "before its end",
		{At: "2026-10-01T09:00"}:                 "has passed",
		{At: "every Monday"}:                     "must look like",
		{At: "-5m"}:                              "must look like",
		{At: "1h", Until: "tomorrow"}:            "needs `cron`",
		{}:                                       "give `at`",
	} {
		if err := when.Apply(&core.Schedule{}, friday()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", when, err, want)
		}
	}
}

func TestAStoredLineThatWouldNowBeRefusedGoesOnFiring(t *testing.T) {
	if next := After(core.Schedule{Cron: "*/45 * * * *"}, time.UTC, friday()); next.Minute() != 45 {
		t.Errorf("it next fires at %s", next)
	}
}

func TestANewIntervalKeepsTheTimeOfDay(t *testing.T) {
	s, now := core.Schedule{ID: 1}, friday()
	for _, line := range []string{"30 8 * * *", "every 2 weeks"} {
		if err := (Timing{Cron: line}).Apply(&s, now); err != nil {
			t.Fatal(err)
		}
	}
	if got := Dates(s, now.Location()); !strings.HasPrefix(got, "first for Sat 2026-10-24 08:30 +02:00, then Sat 2026-11-07 08:30 +01:00") {
		t.Error(got)
	}
}

func TestDaysThatReplaceAnIntervalDoNotWaitForItsStart(t *testing.T) {
	for _, days := range []string{"every weekday 07:00", "0 7 * * 1-5"} {
		s, now := core.Schedule{ID: 1}, friday()
		for _, line := range []string{"every 2 months", days} {
			if err := (Timing{Cron: line}).Apply(&s, now); err != nil {
				t.Fatal(err)
			}
		}
		if got := Dates(s, now.Location()); !strings.HasPrefix(got, "first for Mon 2026-10-26 07:00") {
			t.Errorf("%q is set %s", days, got)
		}
	}
}

func TestEverySecondWeekIsEveryOtherOne(t *testing.T) {
	next, err := firstRun("every second week", friday().Location(), friday())
	if err != nil || !next.Equal(friday().AddDate(0, 0, 14)) {
		t.Errorf("it first fires at %s: %v", next, err)
	}
}
