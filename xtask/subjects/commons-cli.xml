<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- A library, its published tests, and what those need. -->
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.evertest</groupId><artifactId>subject</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
  <artifactId>commons-cli-subject</artifactId>
  <dependencies>
    <dependency><groupId>commons-cli</groupId><artifactId>commons-cli</artifactId><version>1.11.0</version></dependency>
    <dependency><groupId>commons-cli</groupId><artifactId>commons-cli</artifactId><version>1.11.0</version><classifier>tests</classifier></dependency>
    <dependency><groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>2.20.0</version></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-text</artifactId><version>1.14.0</version></dependency>
    <dependency><groupId>org.junit-pioneer</groupId><artifactId>junit-pioneer</artifactId><version>1.9.1</version></dependency>
  </dependencies>
</project>
