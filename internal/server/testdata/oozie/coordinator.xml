<coordinator-app xmlns="uri:oozie:coordinator:0.4" xmlns:sla="uri:oozie:sla:0.2" name="daily"
    frequency="${coord:days(1)}" start="2020-01-01T00:00Z" end="2020-01-04T00:00Z" timezone="UTC">
  <controls><timeout>-1</timeout></controls>
  <datasets>
    <dataset name="days" frequency="${coord:days(1)}" initial-instance="2020-01-01T00:00Z" timezone="UTC">
      <uri-template>/days/${DAY}</uri-template>
    </dataset>
  </datasets>
  <input-events>
    <data-in name="today" dataset="days"><instance>${coord:current(0)}</instance></data-in>
  </input-events>
  <action>
    <workflow>
      <app-path>/app</app-path>
      <configuration><property><name>input</name><value>${coord:dataIn('today')}</value></property></configuration>
    </workflow>
    <sla:info>
      <sla:nominal-time>${coord:nominalTime()}</sla:nominal-time>
      <sla:should-end>${30 * MINUTES}</sla:should-end>
    </sla:info>
  </action>
</coordinator-app>
