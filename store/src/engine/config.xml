<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <users_config>users.xml</users_config>
  <!-- The user `default` must exist and has no password, so only requests with this header are served. -->
  <http_handlers>
    <rule>
      <headers><X-ClickHouse-Key>{password}</X-ClickHouse-Key></headers>
      <handler><type>dynamic_query_handler</type></handler>
    </rule>
  </http_handlers>
  <!-- What a collector has acknowledged must survive a power cut. -->
  <merge_tree>
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
  </merge_tree>
</clickhouse>
