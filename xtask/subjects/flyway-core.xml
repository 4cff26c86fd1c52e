<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- A whole program, and the database that its workload migrates. No sources jar was found for Flyway 13. -->
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.evertest</groupId><artifactId>subject</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
  <artifactId>flyway-core-subject</artifactId>
  <dependencies>
    <dependency><groupId>org.flywaydb</groupId><artifactId>flyway-core</artifactId><version>11.7.2</version></dependency>
    <dependency><groupId>com.h2database</groupId><artifactId>h2</artifactId><version>2.3.232</version></dependency>
  </dependencies>
</project>
