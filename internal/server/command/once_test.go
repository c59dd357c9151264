package command

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"superagent/internal/store"
	"superagent/internal/store/storetest"
)

func answering(answer string, err error) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return answer, err }
}

func TestWorkOutsideHoldsItsKeyForAsLongAsItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.OpenAt(t, "", nil)
		caller, leave := context.WithCancel(t.Context())
		defer leave()
		_, err := OnceOutside(caller, db, "key", func(ctx context.Context) (string, error) {
			leave()
			<-time.After(10 * store.FormLease)
			if _, err := OnceOutside(t.Context(), db, "key", answering("second", nil)); !errors.Is(err, ErrUnderWay) {
				t.Errorf("a repeat during the work gave %v", err)
			}
			return "first", ctx.Err()
		})
		if err != nil {
			t.Fatalf("the work ended with its caller: %v", err)
		}
		<-time.After(10 * store.FormLease)
		if earlier, err := OnceOutside(t.Context(), db, "key", answering("third", nil)); earlier != "first" || err != nil {
			t.Errorf("a repeat after the work gave %q and %v", earlier, err)
		}
	})
}

func TestAFailureOrACrashFreesAKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.OpenAt(t, "", nil)
		refused := errors.New("the service refused")
		failsAfresh := func(when string) {
			t.Helper()
			if _, err := OnceOutside(t.Context(), db, "key", answering("", refused)); !errors.Is(err, refused) {
				t.Errorf("%s the work did not run: %v", when, err)
			}
		}
		failsAfresh("at first")
		failsAfresh("after a failure")
		storetest.Write(t, db, func(tx *store.Tx) { tx.RecordForm("key", "") })
		<-time.After(store.FormLease)
		failsAfresh("after a crash")
	})
}
