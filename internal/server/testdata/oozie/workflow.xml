<workflow-app xmlns="uri:oozie:workflow:0.5" name="greeting">
  <parameters>
    <property><name>command</name><value>echo word=hello</value></property>
    <property><name>retries</name><value>0</value></property>
  </parameters>
  <start to="greet"/>
  <action name="greet" retry-max="${retries}" retry-interval="0">
    <shell xmlns="uri:oozie:shell-action:0.3">
      <exec>sh</exec>
      <argument>-c</argument>
      <argument>${command}</argument>
      <capture-output/>
    </shell>
    <ok to="end"/>
    <error to="fail"/>
  </action>
  <kill name="fail"><message>no greeting</message></kill>
  <end name="end"/>
</workflow-app>
