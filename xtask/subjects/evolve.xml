<project xmlns="http://maven.apache.org/POM/4.0.0">
  <!-- What the libraries of `bench evolve` and their tests need, and the compiler that judges them. -->
  <modelVersion>4.0.0</modelVersion>
  <parent><groupId>dev.evertest</groupId><artifactId>subject</artifactId><version>1</version><relativePath>parent.xml</relativePath></parent>
  <artifactId>evolve-subject</artifactId>
  <dependencies>
    <dependency><groupId>org.junit.vintage</groupId><artifactId>junit-vintage-engine</artifactId><version>5.14.5</version></dependency>
    <dependency><groupId>org.assertj</groupId><artifactId>assertj-core</artifactId><version>3.27.7</version></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.12.0</version></dependency>
    <dependency><groupId>org.apache.commons</groupId><artifactId>commons-rng-simple</artifactId><version>1.4</version></dependency>
    <dependency><groupId>commons-io</groupId><artifactId>commons-io</artifactId><version>2.16.1</version></dependency>
    <dependency><groupId>com.h2database</groupId><artifactId>h2</artifactId><version>2.2.224</version></dependency>
    <dependency><groupId>org.eclipse.jdt</groupId><artifactId>ecj</artifactId><version>3.36.0</version></dependency>
  </dependencies>
</project>
