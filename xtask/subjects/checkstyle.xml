<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- A whole program. Later versions need Java 21. -->
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.evertest</groupId><artifactId>subject</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
  <artifactId>checkstyle-subject</artifactId>
  <dependencies>
    <dependency><groupId>com.puppycrawl.tools</groupId><artifactId>checkstyle</artifactId><version>12.3.1</version></dependency>
  </dependencies>
</project>
