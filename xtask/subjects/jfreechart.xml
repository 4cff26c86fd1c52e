<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- Its tests are not published, so a workload takes their place. -->
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.evertest</groupId><artifactId>subject</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
  <artifactId>jfreechart-subject</artifactId>
  <dependencies>
    <dependency><groupId>org.jfree</groupId><artifactId>jfreechart</artifactId><version>1.5.6</version></dependency>
  </dependencies>
</project>
