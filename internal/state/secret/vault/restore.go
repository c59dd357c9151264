package vault

import "slices"

// Narrow takes from a backup's sealed secrets all that has since been taken from this vault: secrets, their hosts and
// logins. It names the secrets and logins that are left out. What stays gets its present value, since an old one may
// have been replaced because it leaked, and an old refresh token is spent. It adds no secret and no host.
func (v *Vault) Narrow(backup []byte) (sealed []byte, removed []string, err error) {
	old, err := v.unseal(backup)
	if err != nil {
		return nil, nil, err
	}
	present := *v.secrets.Load()
	var kept []entry
	for _, e := range old {
		var now entry
		same := func(other entry) bool { return other.Name == e.Name && (other.Login == nil) == (e.Login == nil) }
		if i := slices.IndexFunc(present, same); i >= 0 {
			now = present[i]
		}
		now.Hosts = slices.DeleteFunc(e.Hosts, func(host string) bool { return !slices.Contains(now.Hosts, host) })
		if now.Login == nil && len(now.Hosts) == 0 {
			removed = append(removed, e.Name)
		} else {
			kept = append(kept, now)
		}
	}
	sealed, err = v.seal(kept)
	return sealed, removed, err
}
