<workflow-app xmlns="uri:oozie:workflow:1.0" name="daily-sales-oozie">
  <parameters>
    <property><name>day</name><value>2024-01-15</value></property>
  </parameters>

  <start to="load"/>

  <action name="load">
    <hive xmlns="uri:oozie:hive-action:1.0">
      <script>load.hql</script>
      <param>day=${day}</param>
      <file>data/orders.csv</file>
      <file>data/products.csv</file>
    </hive>
    <ok to="split"/>
    <error to="fail"/>
  </action>

  <fork name="split">
    <path start="sample"/>
    <path start="report"/>
  </fork>

  <action name="sample">
    <hive xmlns="uri:oozie:hive-action:1.0">
      <query>SELECT order_id, region, product_id, amount FROM shop.sales WHERE dt = '${day}' LIMIT 3</query>
    </hive>
    <ok to="both"/>
    <error to="fail"/>
  </action>

  <action name="report" retry-max="2" retry-interval="0">
    <hive xmlns="uri:oozie:hive-action:1.0">
      <configuration>
        <property><name>hive.mapred.mode</name><value>strict</value></property>
      </configuration>
      <script>report.hql</script>
      <param>day=${day}</param>
    </hive>
    <ok to="both"/>
    <error to="fail"/>
  </action>

  <join name="both" to="notify"/>

  <action name="notify">
    <shell xmlns="uri:oozie:shell-action:1.0">
      <exec>notify.sh</exec>
      <argument>${day}</argument>
      <file>notify.sh</file>
    </shell>
    <ok to="end"/>
    <error to="fail"/>
  </action>

  <kill name="fail">
    <message>${wf:lastErrorNode()} failed: ${wf:errorMessage(wf:lastErrorNode())}</message>
  </kill>

  <end name="end"/>
</workflow-app>
