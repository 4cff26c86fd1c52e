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
  <!-- What is erased leaves the disk at once. -->
  <merge_tree>
    <old_parts_lifetime>0</old_parts_lifetime>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
  </merge_tree>
</clickhouse>
