<bundle-app xmlns="uri:oozie:bundle:0.2" name="all">
  <controls><kick-off-time>2999-01-01T00:00Z</kick-off-time></controls>
  <coordinator name="member"><app-path>/app</app-path></coordinator>
</bundle-app>
