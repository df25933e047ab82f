package warehouse

import (
	"errors"
	"fmt"

	"flowd/engine/catalog"
	"flowd/internal/vfs"
)

// ErrProtected reports a folder that a statement may not empty, delete or move.
var ErrProtected = errors.New("refusing to")

// removal is a folder that loses its contents.
type removal struct {
	folder       vfs.Path
	verb, remedy string
	table        int64 // a table that moves with it
	wholeTable   bool  // tables laid over the very same folder lose their files too, as in Hive
}

func (r removal) refusal(reason error) error {
	return fmt.Errorf("%w %s %s: %w. %s", ErrProtected, r.verb, r.folder, reason, r.remedy)
}

// guard refuses a removal that would take more than its statement names.
func (c *Change) guard(r removal) error {
	if err := c.session.checkLandmarks(r.folder); err != nil {
		return r.refusal(err)
	}
	tenants, err := c.tenants(r.folder)
	if err != nil {
		return err
	}
	c.lockTenants(tenants)
	for _, tenant := range tenants {
		if tenant.Below && !c.dropped[tenant.ID] && tenant.ID != r.table && (!r.wholeTable || !tenant.Home) {
			return r.refusal(fmt.Errorf("it holds folders of the table %s", tenant.Name))
		}
	}
	return nil
}

// tenants finds the tables that have files in a folder, under any of its names.
func (c *Change) tenants(folder vfs.Path) ([]catalog.Tenant, error) {
	var all []catalog.Tenant
	for _, key := range c.session.options.FS.Keys(folder) {
		tenants, err := c.session.warehouse.catalog.Tenants(c.ctx, key)
		if err != nil {
			return nil, err
		}
		all = append(all, tenants...)
	}
	return all, nil
}

// lockTenants makes the readers of other tables over the same files see the old state or the new, too.
func (c *Change) lockTenants(tenants []catalog.Tenant) {
	for _, tenant := range tenants {
		c.want(tableLock(tenant.Scope, tenant.Name))
	}
}

// checkLandmarks refuses the folders that no statement can mean, such as one named by a variable that came out empty.
func (s *Session) checkLandmarks(folder vfs.Path) error {
	fsys := s.options.FS
	if what := fsys.Landmark(folder); what != "" {
		return fmt.Errorf("it is or holds %s", what)
	}
	folder = folder.Real()
	for _, location := range []string{s.Root(), defaultRoot, fsys.BuiltinPath(defaultRoot).URI} {
		if root, err := fsys.Resolve(location); err == nil {
			if _, holds := root.Real().Below(folder); holds {
				return errors.New("it is or holds the warehouse")
			}
		}
	}
	if _, inside := folder.Below(vfs.Path{File: s.warehouse.stateDir()}.Real()); inside {
		return errors.New("it belongs to the catalog")
	}
	return nil
}
