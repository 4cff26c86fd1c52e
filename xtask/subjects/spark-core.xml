<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- A whole program, and a logger that keeps it quiet. -->
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.evertest</groupId><artifactId>subject</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
  <artifactId>spark-core-subject</artifactId>
  <dependencies>
    <dependency><groupId>com.sparkjava</groupId><artifactId>spark-core</artifactId><version>2.9.4</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-nop</artifactId><version>1.7.25</version></dependency>
  </dependencies>
</project>
