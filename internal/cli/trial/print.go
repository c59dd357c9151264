package trial

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// Print writes the report as tables and a chart.
func (r Report) Print(out io.Writer) {
	if r.Scripted {
		fmt.Fprint(out, "The model is scripted and never misjudges. This measures the system, not a model's judgement.\n\n")
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "DESIGN\tP50 MIN\tP95 MIN\tUNFINISHED\tROUTER DECISIONS\tMODEL CALLS\tCACHED TOKENS\tUNCACHED\tOUTPUT")
	longest := r.LimitP95
	for _, d := range r.Results {
		longest = max(longest, d.P95)
		fmt.Fprintf(w, "%s\t%.1f\t%.1f\t%.1f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\n", d.Design, d.P50/60, d.P95/60,
			d.Unfinished, d.Decisions, d.Calls, d.Cached, d.Uncached, d.Output)
	}
	fmt.Fprintf(w, "the limit\t%.1f\t%.1f\n\nCompletion time, # to the median and - to the 95th percentile:\n",
		r.LimitP50/60, r.LimitP95/60)
	for _, d := range append(slices.Clone(r.Results), Result{Design: "the limit", P50: r.LimitP50, P95: r.LimitP95}) {
		median := int(50 * d.P50 / longest)
		tail := int(50 * d.P95 / longest)
		fmt.Fprintf(w, "%s\t%s%s %.1f min\n", d.Design, strings.Repeat("#", median), strings.Repeat("-", tail-median),
			d.P95/60)
	}
	ours := r.Results[0]
	unpassed := r.Results[1]
	alone := r.Results[2]
	tokens := func(d Result) float64 { return d.Cached + d.Uncached + d.Output }
	fmt.Fprintf(w,
		"\np95 against one session\t%.2f\np95 above the limit\t%+.1f%%\ncached tokens against one session\t%.2f\n",
		ours.P95/alone.P95, 100*(ours.P95/r.LimitP95-1), ours.Cached/alone.Cached)
	fmt.Fprintf(w, "without pass-through\t%+.0f%% decisions, %+.0f%% tokens\n",
		100*(unpassed.Decisions/ours.Decisions-1), 100*(tokens(unpassed)/tokens(ours)-1))
	if r.Load != nil {
		fmt.Fprintln(w,
			"\nMESSAGES A MINUTE\tROUTER S A DECISION\tQUESTION TO ANSWER, P95 S\tUNANSWERED\tBEHIND AT THE END, S")
	}
	for _, l := range r.Load {
		fmt.Fprintf(w, "%d\t%.1f\t%.1f\t%d\t%.1f\n", l.PerMinute, l.PerDecision, l.DirectP95, l.Unanswered, l.Behind)
	}
	_ = w.Flush()
}

// Print writes the score by kind, and each situation that went wrong.
func (s Score) Print(out io.Writer) {
	for _, miss := range s.Misses {
		fmt.Fprintf(out, "wrong (%s): %q\n  %s\n", miss.Kind, miss.Text, miss.Why)
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nKIND\tRIGHT\tOF")
	for _, t := range s.Tallies {
		fmt.Fprintf(w, "%s\t%d\t%d\n", t.Name, t.Right, t.Of)
	}
	_ = w.Flush()
}
